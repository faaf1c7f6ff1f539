"""Finding the anchors of all detectors in one pass."""

from collections.abc import Sequence

from ahocorasick_rs import BytesAhoCorasick, Implementation

_WORTH_A_TABLE = 100_000  # bytes


class Anchors:
    """A full table makes the search three times as fast, but takes longer to build than one hook spends searching."""

    def __init__(self, anchors: Sequence[bytes]) -> None:
        self._anchors = anchors
        self._finder = BytesAhoCorasick(anchors, implementation=Implementation.NoncontiguousNFA)
        self._searched, self._has_table = 0, False

    def build_table(self) -> None:
        self._finder, self._has_table = BytesAhoCorasick(self._anchors, implementation=Implementation.DFA), True

    def found_in(self, data: bytes) -> list[tuple[int, int, int]]:
        """Each with its index, start and end, in any letter case."""
        self._searched += len(data)
        if self._searched > _WORTH_A_TABLE and not self._has_table:
            self.build_table()
        return self._finder.find_matches_as_indexes(data.lower(), overlapping=True)
