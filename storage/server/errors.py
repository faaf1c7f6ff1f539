"""What can go wrong with a server. No message holds the password."""

from storage.errors import Failure


class StatementFailure(Failure):
    """The server found fault with one statement."""

    def __init__(self, message: str, said: str) -> None:
        super().__init__(message)
        self.said = said  # in the server's own words


class NoSuchTable(StatementFailure):
    """Or no such column."""


class Refused(Failure):
    """The server will not store these values. Only the one statement is undone, so its transaction can go on."""


class Deadlock(Failure):
    """The server has undone the whole transaction, which may simply be tried again."""


class Denied(StatementFailure):
    """The account lacks a right."""
