"""Named SQL for users to read and run. The first line of each file says what it answers."""

from pathlib import Path


def named_queries() -> dict[str, str]:
    return {path.stem: path.read_text(encoding="utf-8") for path in sorted(Path(__file__).parent.glob("*.sql"))}
