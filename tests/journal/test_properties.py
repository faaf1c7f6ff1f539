"""What holds for any payloads, in any order, under any clock."""

import json
from unittest.mock import Mock

from hypothesis import given, settings
from hypothesis import strategies as st

from audit.assistants.claude.settings import EVENTS
from storage.verify import verify

ANY_TEXT = st.text(st.characters(exclude_categories=()), max_size=12)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | ANY_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(ANY_TEXT, inner, max_size=3),
    max_leaves=6,
)
FIELDS = """session_id cwd prompt prompt_id agent_id tool_name tool_input tool_use_id tool_response duration_ms error
    last_assistant_message stop_hook_active source transcript_path""".split()
LIKELY = st.sampled_from(["Bash", "Write", "a", "b", {"command": "ls"}]) | ANY_JSON
CALL = st.fixed_dictionaries({}, optional=dict.fromkeys(FIELDS, LIKELY))
PAYLOAD = st.builds(lambda call, batch: call | {"tool_calls": batch}, CALL, st.lists(CALL, max_size=2) | ANY_JSON)
ANY_TIME = st.integers(0, 4_000_000_000_000_000)
ARRIVALS = [(event, id) for event in ("PreToolUse", "PostToolUse", "PostToolBatch") for id in "abc"]


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from(EVENTS), ANY_TIME, PAYLOAD), max_size=8))
def test_any_hooks_are_recorded_without_fault_and_rebuilt_alike(recording, hooks):
    with recording() as recorder:
        for event, time_us, payload in hooks:
            recorder.clock = Mock(return_value=time_us)
            assert recorder.hook(event, **payload).body == {}
        rows, reader = recorder.rows(), recorder.writer.reader()
        assert [event.type for event in reader.events() if event.type in EVENTS] == [event for event, *_ in hooks]
        for row in rows:
            assert isinstance(json.loads(row["request"]), dict)
            assert (row["duration_ms"] or 0) >= 0
        recorder.writer.rebuild()
        assert recorder.rows() == rows
        assert verify(reader) is None


@settings(max_examples=25)
@given(st.permutations(ARRIVALS), st.data())
def test_calls_pair_in_any_order_of_arrival_while_the_clock_jumps(recording, arrivals, data):
    with recording() as recorder:
        recorder.clock = lambda: data.draw(ANY_TIME)
        for event, id in arrivals:
            call = {"tool_name": "Read", "tool_input": {}, "tool_use_id": id}
            fields = {"tool_calls": [call]} if event == "PostToolBatch" else call | {"tool_response": id}
            recorder.hook(event, **fields)
        rows = recorder.rows()
    outcomes = sorted((row["tool_use_id"], row["status"], json.loads(row["response"])) for row in rows)
    assert outcomes == [(id, "completed", {"tool_response": id}) for id in "abc"]
    assert all(row["duration_ms"] >= 0 for row in rows)
