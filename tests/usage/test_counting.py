"""Each token counts once."""

import json
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.assistants import lines
from audit.assistants.claude import transcript_lines
from audit.usage import unread
from storage.projections import remainders
from tests.support.transcripts import HAIKU, OPUS, SONNET, TOKENS, make_history, usage


def out(tokens):
    return usage(output=tokens)


def test_the_largest_usage_of_a_response_wins_also_in_a_later_read(desk):
    main = desk.transcript().respond(usage(3, 1), id="a", stop=None).respond(usage(3, 8), id="a", stop=None)
    desk.read(main)
    assert (desk.figure(), desk.figure("partial_responses")) == (8, 1)
    desk.read(main.respond(usage(3, 300), id="a").respond(usage(3, 2), id="a", stop=None))
    assert [desk.figure(name) for name in ("input_tokens", "output_tokens", "partial_responses")] == [3, 300, 0]


@pytest.mark.parametrize(("request_id", "expected"), [("req_1", 10), (None, 20)])
def test_without_a_request_id_a_response_counts_per_session(desk, request_id, expected):
    desk.read(*(desk.transcript(name).respond(out(10), id="1", requestId=request_id) for name in ("s1", "s2", "s2")))
    assert desk.figure() == expected


def test_subagents_count_wherever_they_are_written(desk):
    main = desk.transcript()
    in_folder, flat, nested = (
        main.subagent(name).respond(out(size)) for name, size in (("a", 1), ("b", 20), ("c", 300))
    )
    flat.path = main.path.with_name("agent-b.jsonl")
    for line in (*nested.lines, *in_folder.lines):
        main.add("progress", data={"type": "agent_progress", "agentId": line["agentId"], "message": line})
    desk.read(main, in_folder, flat)
    assert {row["agent_id"]: row["output_tokens"] for row in desk.rows("token_usage")} == {"a": 1, "b": 20, "c": 300}


def test_echoes_are_skipped_and_advice_is_added(desk):
    iterations = [usage(output=5, type="message"), usage(output=70, type="advisor_message", model=OPUS)]
    main = desk.transcript().respond(out(900), model="<synthetic>").call("Agent", {}, toolUseResult={"usage": out(900)})
    for _ in range(2):
        main.respond(usage(output=5, iterations=iterations), id="a")
    desk.read(main)
    assert desk.figure(by="model") == {SONNET: 5, OPUS: 70}


def test_a_total_adds_what_no_response_shows_on_its_own_day(desk):
    main = desk.transcript().respond(out(100)).total(100)
    desk.read(main.add("system", seconds=86_400).total(130))
    desk.read(main.respond(out(50), seconds=86_400))
    assert desk.figure(by="day") == {"2026-03-02": 100, "2026-03-03": 30, "2026-03-04": 50}
    desk.read(main.total(180))
    assert (desk.figure(), desk.figure("responses")) == (180, 2)


def test_a_total_that_names_the_model_otherwise_doubles_nothing(desk):
    long = desk.transcript("s1").respond(out(100)).total(105, f"{SONNET}[1m]")
    alias = desk.transcript("s2", at="2026-03-03T10:00:00Z").respond(out(100)).total(107, "sonnet")
    desk.read(long, alias)
    assert desk.figure(by="model") == {SONNET: 205, "sonnet": 7}


def test_a_subagent_that_is_read_after_the_total_does_not_count_twice(desk):
    main = desk.transcript().respond(out(100)).total(140, SONNET)
    desk.read(main)
    desk.read(main.subagent("late").respond(out(40), seconds=60))
    assert (desk.figure(), desk.figure("responses")) == (140, 2)


def test_a_total_that_starts_again_from_nothing(desk):
    main = desk.transcript().respond(out(100)).total(110)
    main.started_ms += 5000
    desk.read(main.respond(out(20)).total(23))
    assert desk.figure() == 133


@pytest.mark.parametrize("names_origin", [False, True])
@pytest.mark.parametrize("order", list(permutations(range(4)))[::3])
def test_forks_inherit_a_total_in_any_order_of_reading(desk, order, names_origin):
    parent = desk.transcript("parent").respond(out(1000))
    helper = parent.subagent("helper").respond(out(200))
    parent.add("system").total(1230)
    first = parent.fork("first", names_origin).respond(out(50), seconds=10).total(1284)
    second = parent.fork("second", names_origin).respond(out(60), seconds=40).total(1295)
    parent.respond(out(7), seconds=60).total(1238)
    for at in order:
        desk.read((parent, helper, first, second)[at])
    assert desk.figure() == 1230 + 54 + 65 + 8


def test_a_fork_of_a_running_session_does_not_count_its_past_again(desk):
    parent = desk.transcript("parent").respond(out(1000))
    fork = parent.fork("fork").respond(out(50), seconds=10).total(1050)
    desk.read(parent.respond(out(400), seconds=60).total(1400), fork)
    assert desk.figure() == 1450


def test_past_the_limit_of_a_family_only_responses_count(desk, monkeypatch):
    monkeypatch.setattr(remainders, "MAX_FAMILY", 3)
    parent = desk.transcript("parent").respond(out(1000)).total(1000)
    desk.read(parent)
    for number in range(4):
        desk.read(parent.fork(f"fork{number}").respond(out(10), seconds=10 + number).total(1011))
    assert desk.figure() == 1000 + 2 * 11 + 2 * 10


@pytest.mark.parametrize(
    "line",
    [
        b"not json",
        b"[1]",
        b"\xff\x00\xfe",
        b"[" * 100_000,
        b'{"type":"assistant","message":{"usage":{"output_tokens":"many"}}}',
        b'{"type":"assistant","message":{"usage":{"output_tokens":-4}}}',
        b'{"type":"assistant","message":{"usage":{"output_tokens":99999999999999999999999}}}',
        b'{"type":"assistant","timestamp":"soon","message":{"usage":{"output_tokens":4}}}',
        b'{"type":"assistant","timestamp":"0001-01-01T00:00:00Z","message":{"usage":{"output_tokens":4}}}',
    ],
    ids=lambda line: repr(line[-24:]),
)
def test_an_unreadable_line_is_skipped_and_counted(desk, line):
    main = desk.transcript().respond(out(1)).save().write(line + b"\n").respond(out(20))
    assert (desk.read(main).skipped_lines, desk.figure(), desk.read().skipped_lines) == (1, 21, 0)


def test_odd_but_readable_lines_are_no_fault(desk):
    main = desk.transcript().write(b'\xef\xbb\xbf{"type":"summary"}\r\n\n').add("novel", message=7, data=[1], uuid=3)
    main.prompt("half an emoji \ud83d").respond(usage(None, 5, server_tool_use=None), "\u2028")
    assert (desk.read(main).skipped_lines, desk.figure()) == (0, 5)
    assert json.loads(desk.rows()[0]["request"])["prompt"] == "half an emoji \ufffd"


def test_a_line_past_the_limit_is_skipped(desk, monkeypatch):
    monkeypatch.setattr(transcript_lines, "MAX_LINE_BYTES", 2000)
    main = desk.transcript().respond(out(1), "x" * 5000).respond(out(20))
    assert (desk.read(main).skipped_lines, desk.figure()) == (1, 20)


@pytest.mark.parametrize("kept", range(100, 124))
def test_of_a_long_line_only_the_start_of_each_string_is_read(desk, monkeypatch, kept):
    monkeypatch.setattr(lines, "LONG_LINE_BYTES", 2000)
    monkeypatch.setattr(lines, "READ_OF_A_STRING", kept)
    text = '"\\ö😀\n' * 500
    main = desk.transcript().prompt(text).respond(out(1), text).save().write(b'{"cut": "' + b"x" * 5000 + b"\n")
    assert (desk.read(main).skipped_lines, desk.figure()) == (1, 1)
    prompt = json.loads(desk.rows()[0]["request"])["prompt"]
    assert text.startswith(prompt.removesuffix("\ufffd"))
    assert 20 <= len(prompt) < 30


def test_a_transcript_may_shrink_be_rewritten_and_vanish(desk):
    main = desk.transcript().respond(out(1)).respond(out(20))
    desk.read(main)
    for sizes in ([300], [4000, 50_000]):
        main.path.unlink()
        for size in sizes:
            main.respond(out(size))
        desk.read(main)
    main.path.unlink()
    desk.read()
    assert desk.figure() == 54_321


@settings(max_examples=25)
@given(cuts=st.lists(st.floats(0, 1), max_size=6), piece_bytes=st.sampled_from([300, 1500, 1 << 20]))
def test_where_reads_end_changes_nothing(new_desk, monkeypatch, cuts, piece_bytes):
    whole, cut = new_desk(), new_desk()
    main = whole.transcript().prompt("Größe?").call("Bash", {"command": "du"}, used=out(4))
    main.respond(out(1), {"type": "thinking"}, id="a", stop=None).respond(out(30), id="a").total(40)
    main.prompt("Again", seconds=86_400).call("Read", {}, error=True).respond(out(500), model=HAIKU).total(42)
    whole.read(main)
    monkeypatch.setattr(unread, "PIECE_BYTES", piece_bytes)
    data, growing = main.path.read_bytes(), cut.transcript()
    ends = sorted(int(share * len(data)) for share in cuts)
    for start, end in zip([0, *ends], [*ends, len(data)], strict=True):
        assert cut.read(growing.write(data[start:end])).skipped_lines == 0
    monkeypatch.setattr(unread, "PIECE_BYTES", 1 << 20)
    assert (cut.rows(), cut.report("day")) == (whole.rows(), whole.report("day"))


def test_a_history_adds_up_and_survives_a_rebuild(desk):
    truth = make_history(desk.claude, 25, seed=7, chars=100)
    desk.read()
    assert {name: desk.figure(name) for name in (*TOKENS, "calls")} == truth
    tables = ("protokoll", "token_usage", "session_sums", "tool_sums", "model_sums", "usage_sums", "transcripts")
    before, head = list(map(desk.rows, tables)), desk.journal.reader().head()
    desk.journal.rebuild()
    desk.read()
    assert (list(map(desk.rows, tables)), desk.journal.reader().head()) == (before, head)
