"""The server's tables, as sync and the readers use them. Their types and keys are the migrations' business."""

from sqlalchemy import TableClause, column, table

REVISION = "s001"


def _table(name: str, columns: str) -> TableClause:
    return table(name, *map(column, columns.split()))


schema_version = _table("audit_schema_version", "version_num")
streams = _table("audit_streams", "id journal_id first_hash parent_id first_seq seq hash host user synced_at")
events = _table("audit_events", "stream_id seq event_id format time_us type facts hash")
contents = _table("audit_contents", "stream_id digest piece salt size codec data")
protokoll = _table(
    "protokoll",
    """timestamp request response request_timestamp response_timestamp duration_ms tool_ms
    tokens_input tokens_output tokens_total status session_id tool_use_id tool_name agent_id project host user
    rule source stream_id origin_seq origin_item changed_seq""",
)
