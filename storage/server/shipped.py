"""The derived tables that go to the server. Shipping, reading and verifying all work from this one description."""

from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

from storage.reader import Row

ORIGIN = ("origin_seq", "origin_item", "changed_seq")

_OLD_OUTPUT = "COALESCE(CAST(tokens_output AS SIGNED), 0)"


class Shipped(NamedTuple):
    name: str
    local: str  # the journal's table
    public: tuple[str, ...]  # the columns that users see in the journal too, but for `id`
    further: tuple[str, ...] = ()
    computed: Mapping[str, str] = {}  # those that the journal's table lacks, as SQL
    texts: Mapping[str, str] = {}  # those that hold a content, each with the column of its digest
    times: tuple[str, ...] = ("timestamp",)  # the first is the row's own
    steady: tuple[str, ...] = ("session_id", "host")  # those that no later event changes
    fixed: tuple[str, ...] = ()  # further ones, that an enrolled machine cannot change either
    of_old_rows: Mapping[str, str] = {}  # SQL for what the old scripts did not write, or wrote differently
    # The branches of one journal may each derive a row for the same thing. It is shipped once if it is only an echo.
    identity: Callable[[Row], Hashable] = lambda _: None
    is_echo: Callable[[Row], bool] = lambda _: False

    @property
    def columns(self) -> tuple[str, ...]:
        return *self.public, *self.further, *ORIGIN

    @property
    def same_times(self) -> str:
        """For an UPDATE, against an old table's ON UPDATE."""
        return ", ".join(f"{name} = {name}" for name in self.times)

    @property
    def selection(self) -> str:
        """From the journal. Texts come later, and versions are the server's to give."""
        later = {*self.texts, "version"}
        columns = (f"{'NULL' if name in later else self.computed.get(name, name)} AS {name}" for name in self.columns)
        return f"SELECT {', '.join(columns)} FROM {self.local}"


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _in_request(field: str) -> str:
    value = f"NULLIF(JSON_UNQUOTE(JSON_EXTRACT(request, '$.{field}')), 'null')"
    return f"COALESCE({field}, CASE WHEN JSON_VALID(request) THEN {value} END)"


def _call_identity(row: Row) -> Hashable:
    own = row["tool_use_id"] if row["tool_name"] else row["prompt_id"]
    return own and (row["session_id"], row["tool_name"], own)


CALLS = Shipped(
    "protokoll",
    "calls",
    _names("""timestamp request response request_timestamp response_timestamp duration_ms tool_ms tokens_input
        tokens_output tokens_total status session_id tool_use_id tool_name agent_id project host user rule source
        assistant"""),
    _names("prompt_id cwd edited_path needed_permission request_digest response_digest event_seqs targets"),
    computed={"request_timestamp": "timestamp"},
    texts={"request": "request_digest", "response": "response_digest"},
    times=("timestamp", "request_timestamp", "response_timestamp"),
    steady=_names("session_id tool_use_id tool_name agent_id project host user source"),
    fixed=_names("assistant prompt_id cwd edited_path"),
    of_old_rows={
        "tool_name": _in_request("tool_name"),
        "session_id": _in_request("session_id"),
        "status": "CASE status WHEN 'error' THEN 'failed' ELSE COALESCE(status, 'pending') END",
        "source": "COALESCE(source, 'legacy')",
        "duration_ms": "GREATEST(0, CAST(duration_ms AS SIGNED))",
        "tokens_input": f"COALESCE(CAST(tokens_total AS SIGNED) - {_OLD_OUTPUT}, tokens_input, 0)",
        "tokens_output": _OLD_OUTPUT,
        "tokens_total": f"COALESCE(tokens_total, COALESCE(tokens_input, 0) + {_OLD_OUTPUT})",
    },
    identity=_call_identity,
    is_echo=lambda row: row["source"] == "import" or row["status"] in ("pending", "abandoned"),
)
VERSIONS = Shipped(
    "file_backup_history",
    "file_versions",
    _names("""file_path file_content content_hash version file_size changed_at reason host session_id tool_use_id
        file_mode"""),
    texts={"file_content": "content_hash"},
    times=("changed_at",),
    of_old_rows={"file_size": "COALESCE(file_size, LENGTH(file_content))"},
)
USAGE = Shipped(
    "token_usage",
    "token_usage",
    _names("""timestamp response_id kind session_id agent_id project host user model speed input_tokens output_tokens
        cache_write_tokens cache_write_1h_tokens cache_read_tokens web_searches is_partial assistant"""),
    fixed=_names("response_id kind model agent_id project user assistant"),
    identity=lambda row: row["response_id"],
    is_echo=lambda _: True,
)

SHIPPED = (CALLS, USAGE, VERSIONS)  # versions last, because numbering them locks other machines out until the commit
