"""What may be pruned from a journal that has a server."""

from collections.abc import Iterable, Iterator

from storage.event import Content
from storage.reader import Reader
from storage.server import contents, schema, streams
from storage.server.connection import Server


class Holdings:
    """What the server has of one journal. It is asked for each content, so a withheld or damaged one does not count."""

    def __init__(self, server: Server, reader: Reader) -> None:
        self._server = server
        family = streams.position(server, reader).family if schema.is_current(server) else None
        self._root_id = family.root_id if family and family.streams else None
        self.server_id = schema.server_id(server) if family else None

    def among(self, digests: list[str]) -> set[str]:
        return {content.digest for content in self.contents(digests)}

    def contents(self, digests: Iterable[str]) -> Iterator[Content]:
        found = contents.fetch(self._server, self._root_id, digests) if self._root_id else ()
        return filter(Content.is_intact, found)
