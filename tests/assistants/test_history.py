"""Importing the other clients' session files."""

import io
import json
from datetime import UTC, datetime, timedelta

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.assistants.registry import ASSISTANTS
from audit.model.record import Piece
from tests.support.other_hooks import OTHERS, Hooks
from tests.support.other_transcripts import AT, PLACES, SESSIONS, STATUSES, USAGE, text_of


def write(machine, name, lines):
    path = machine.user_home / f".{name}" / PLACES[name]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text_of(lines))
    return path


def usage(machine):
    totals = machine.json("report", "--by", "model")["totals"]
    return {name: totals[name] for name in USAGE}


def stretch(name, lines):
    data = text_of(lines).encode()
    piece = Piece(name, f"/home/.{name}/{PLACES[name]}", 0, len(data), 10**15)
    return ASSISTANTS[name].transcripts.read(io.BytesIO(data), piece, 0, with_calls=True)


def test_each_history_is_found_as_it_grows_and_the_assistants_are_compared(machine):
    sessions = {
        name: json.loads(json.dumps(SESSIONS[name]()).replace("#", name).replace("s1", name)) for name in OTHERS
    }
    for name, lines in sessions.items():
        write(machine, name, lines[:4])
    machine.audit("import")
    for name, lines in sessions.items():
        write(machine, name, [*lines, {"type": "from the future"}, "no object"])
    said = machine.audit("import").stdout
    assert "Skipped 3 unreadable lines.\nSkipped 3 lines of an unknown type." in said
    assert "Nothing new in 3 transcripts" in machine.audit("import", machine.user_home).stdout

    for name in OTHERS:
        assert [row["status"] for row in machine.rows() if row["assistant"] == name] == STATUSES
    rows = machine.json("report", "--by", "assistant")["rows"]
    assert {row["key"]: {name: row[name] for name in USAGE} for row in rows} == dict.fromkeys(OTHERS, USAGE)
    assert all(row["cost_usd"] > 0 and row["failed"] == 1 for row in rows)
    assert {row["assistant"] for row in machine.json("search", "exit", "--assistant", "codex")} == {"codex"}
    assert "is no assistant" in machine.audit("log", "--assistant", "codx", code=2).stderr


@pytest.mark.parametrize("database", ["mariadb"], indirect=True)
def test_the_server_compares_them_too(machine, database):
    write(machine, "codex", SESSIONS["codex"]())
    machine.call("Bash", {"command": "ls"})
    machine.audit("import")
    machine.audit("sync")
    rows = machine.json("report", "--by", "assistant", "--server")["rows"]
    assert [(row["key"], row["calls"], row["output_tokens"]) for row in rows] == [("codex", 2, 100), ("claude", 1, 0)]
    assert len(machine.json("log", "--server", "--assistant", "claude")) == 1


def test_a_file_that_codex_has_archived_and_compressed_counts_once(machine):
    path = write(machine, "codex", SESSIONS["codex"]()[:5])
    machine.audit("import")
    archived = machine.user_home / ".codex/archived_sessions" / f"{path.name}.zst"
    archived.parent.mkdir()
    archived.write_bytes(zstandard.compress(text_of(SESSIONS["codex"]()).encode()))
    path.unlink()
    machine.audit("import")
    assert (machine.statuses(), usage(machine)) == (STATUSES, USAGE)


@pytest.mark.parametrize("name", ["gemini", "copilot"])
def test_a_hooked_call_stands_for_only_one_with_its_input(machine, name):
    def turn(mark):
        return json.loads(json.dumps(SESSIONS[name]()).replace("#", mark))

    def repeats():
        machine.audit("import")
        return [row["source"] for row in machine.rows() if "exit 3" in row["request"]]

    Hooks(machine, name).install().shell("exit 3")
    write(machine, name, turn("a"))
    assert repeats() == ["hook"]
    write(machine, name, turn("a") + turn("a")[1:] + turn("b")[1:])
    assert repeats() == ["hook", "import"]


def test_codexs_older_files_repeat_their_running_totals():
    def count(total):
        info = {"total_token_usage": {"input_tokens": total}, "last_token_usage": {"input_tokens": 10}}
        return {"timestamp": AT(total), "type": "event_msg", "payload": {"type": "token_count", "info": info}}

    turn = {"type": "turn_context", "payload": {"model": "gpt-5"}}
    (reading,) = stretch("codex", [SESSIONS["codex"]()[0], turn, count(10), count(10), count(20)]).readings.values()
    assert [(each.model, each.input) for each in reading.responses] == [("gpt-5", 10)] * 2


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("name", OTHERS)
@settings(max_examples=150)
@given(data=st.data())
def test_an_odd_value_costs_no_more_than_its_own_line(name, data):
    lines = json.loads(json.dumps(SESSIONS[name]()))
    container, key = data.draw(st.sampled_from(list(places(lines))))
    container[key] = data.draw(st.sampled_from([None, True, -1, 10**30, 1.5, "", "\ud83d", "x" * 300, [], [[]], {}]))
    found = stretch(name, lines)
    assert found.offset == len(text_of(lines))
    assert found.skipped_lines + found.unknown_lines <= 1
    assert any(reading.responses for reading in found.readings.values())


@pytest.mark.parametrize("name", ["gemini", "copilot"])
@pytest.mark.parametrize("hooked", [0, 1])
def test_a_hooked_prompt_stands_for_only_the_one_with_its_text_and_time(machine, name, hooked):
    Hooks(machine, name).install().send("UserPromptSubmit", prompt="Tidy up")
    now, lines = datetime.now(UTC), []
    for number in range(2):
        moment = f"{now + timedelta(hours=number - hooked):%Y-%m-%dT%H:%M}"
        turn = json.dumps(SESSIONS[name]()).replace("#", str(number)).replace(AT(0)[:16], moment)
        lines += json.loads(turn)[number:]
    write(machine, name, lines)
    for _ in range(2):
        machine.audit("import")
        prompts = machine.sql("SELECT source FROM calls WHERE tool_name IS NULL ORDER BY timestamp")
        assert [row["source"] for row in prompts] == (["import", "hook"] if hooked else ["hook", "import"])


@pytest.mark.parametrize("is_hooked", [True, False])
def test_an_import_leaves_a_call_that_copilot_has_just_begun_to_its_hook(machine, is_hooked):
    hooks, lines = Hooks(machine, "copilot").install(), SESSIONS["copilot"]()[:5]
    lines[3]["timestamp"] = lines[4]["timestamp"] = datetime.now(UTC).isoformat()
    write(machine, "copilot", lines[:4])
    machine.audit("import")
    if is_hooked:
        hooks.shell("exit 3")
    write(machine, "copilot", lines)
    machine.audit("import")
    assert [row["source"] for row in machine.rows()] == ["import", "hook" if is_hooked else "import"]


def test_a_command_that_goes_on_in_the_background_is_imported_as_no_success():
    copilot, gemini = SESSIONS["copilot"]()[:5], SESSIONS["gemini"]()[:7]
    copilot[4]["data"] |= {"shellExecution": None, "result": {"content": "<command started in background>"}}
    gemini[6]["toolCalls"][0] |= {"args": {"command": "make", "is_background": True}, "result": []}
    for name, lines in (("copilot", copilot), ("gemini", gemini)):
        assert stretch(name, lines).entries[1].report.status == "unknown"
