"""What the assistant reads: the rule, the command, the way to it, and what to do next."""

from audit.config.guard import HandoverSettings
from audit.model.command import Command, Whereabouts

_HAND_OVER = """Stop here, and do not look for another way to the same end. Report BLOCKED to the user.
If it has to be done, prepare a script for the user to check and run:
audit handover new NAME --why 'the reason' --rollback 'how to take it back' <<'END'
the commands
END"""

IF_REFUSED = "This needs the user's consent. If it is refused, do not look for another way: report BLOCKED."


def way_to(place: Whereabouts) -> str:
    return " › ".join(place.way)


def finding(rule: str, subject: Command | str, does: str, place: Whereabouts | None = None) -> str:
    """`subject` is a command, or a phrase."""
    text, place = (f"`{subject}`", subject.place) if isinstance(subject, Command) else (subject, place)
    way = f"\nFound in: {way_to(place)}" if place and place.way else ""
    return f"Rule {rule}: {text} {does}.{way}"


def hand_over(settings: HandoverSettings) -> str:
    return settings.message.replace("{dir}", settings.dir) or _HAND_OVER
