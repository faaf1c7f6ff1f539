"""A report's figures in words."""

from collections.abc import Iterator

from cli.text import count, printable, width_of
from storage.reader import Row

TOKENS = ("input_tokens", "output_tokens", "cache_write_tokens", "cache_read_tokens")


def short(number: int) -> str:
    for size, unit in ((10**12, "T"), (10**9, "B"), (10**6, "M"), (1000, "k")):
        if number >= size - size // 20_000:
            return f"{number / size:.1f}{unit}"
    return str(number)


def ending(name: str, room: int) -> str:
    """A name that is too long keeps its end, which is what tells folders, files and MCP tools apart."""
    if width_of(text := printable(name)) <= room:
        return text
    ends = (text[-length:] for length in range(max(room, 1), 0, -1))
    return "…" + next(end for end in ends if width_of(end) < max(room, 3))


def tokens(row: Row) -> int:
    return sum(row[name] for name in TOKENS)


def cost(row: Row) -> str:
    """A plus says that unpriced usage comes on top."""
    if (usd := row["cost_usd"]) is None:
        return "unpriced"
    amount = "<$0.01" if 0 < usd < 0.005 else f"${usd:,.2f}"
    return f"{amount}+" if row["unpriced_models"] else amount


def caveats(totals: Row) -> Iterator[str]:
    if models := totals.get("unpriced_models"):
        yield f"The cost leaves out the unpriced {printable(', '.join(models))}; see [prices] in config.toml."
    if partial := totals.get("partial_responses"):
        yield f"Output is a lower bound for {count(partial, 'response')} with no stop reason."
