import html
import json
import os
import re
import subprocess
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from hashlib import sha256

import pytest

from audit.reports.timeline import MOST_STEPS
from tests.support.tools import program

ATTACK = (
    "</script></svg><img src=x onerror=\"document.title='ran'+'away'\"><script>document.title='ran'+'away'</script>"
)
BROWSER = (
    """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --dump-dom""".split()
    + ["--no-sandbox"] * (os.getuid() == 0)
)


def page_of(machine, *options):
    machine.audit("report", "--html", machine.root / "report.html", *options)
    return (machine.root / "report.html").read_text()


def words_of(page):
    return " ".join(html.unescape(re.sub(r"(?s)<(style|script)>.*?</\1>|<.*?>", " ", page)).split())


def in_browser(machine, page, width=1200):
    """The document once its scripts have run."""
    path = machine.root / "shown.html"
    path.write_text(page)
    argv = [program("chromium"), *BROWSER, f"--window-size={width},900", f"--user-data-dir={machine.root}/browser"]
    return subprocess.run([*argv, path.as_uri()], env=machine.env, capture_output=True, text=True, timeout=120).stdout


def measured(machine, page, script, width=1200):
    """What a function's body returns there. The page's policy would refuse the script, and so it goes."""
    unguarded = re.sub(r'(?s)<meta http-equiv="Content-Security-Policy".*?>', "", page)
    probe = f"<script>document.title = JSON.stringify((() => {{ {script} }})())</script>"
    return json.loads(html.unescape(re.search("<title>(.*?)<", in_browser(machine, unguarded + probe, width))[1]))


def import_calls(machine, calls):
    """Each is a time, a tool and the client's report."""
    lines = []
    for id, (time, tool, result) in enumerate(calls):
        common = {"sessionId": "old", "timestamp": time.isoformat(), "cwd": "/srv/shop"}
        use = {"type": "tool_use", "id": f"t{id}", "name": tool, "input": {"command": f"step {id}."}}
        message = {"id": f"m{id}", "model": "claude-sonnet-4-5", "content": [use], "usage": {"output_tokens": 100_000}}
        answer = {"content": [{"type": "tool_result", "tool_use_id": f"t{id}", "content": "ok"}]}
        lines.append(common | {"type": "assistant", "uuid": f"a{id}", "message": message})
        lines.append(common | {"type": "user", "uuid": f"u{id}", "message": answer, "toolUseResult": result})
    machine.transcripts.mkdir(parents=True)
    (machine.transcripts / "old.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    machine.audit("import")


def days_ago(days):
    return datetime.now(UTC) - timedelta(days)


def test_an_empty_journal_gives_a_private_page_that_says_so(machine):
    assert "Nothing is recorded" in words_of(page_of(machine))
    assert (machine.root / "report.html").stat().st_mode & 0o777 == 0o600
    assert "no regular file" in machine.failure("report", "--html", machine.root)


def test_a_timeline_has_commands_verdicts_and_diffs_but_no_secret(machine):
    machine.write("site.conf", "listen 80\n")
    machine.write("db.ini", "pool = 5\npassword = only-in-the-version\n")
    machine.prompt("Move the shop to TLS")
    machine.write_by_tool("site.conf", "listen 443\n")
    given = {"file_path": str(machine.project / "db.ini"), "old_string": "5", "new_string": "9"}
    machine.call("Edit", given, effect=lambda: machine.write("db.ini", "pool = 9\npassword = only-in-the-version\n"))
    machine.call("Bash", {"command": "nginx -t"}, error="unknown directive")
    assert machine.bash("rm -rf /").decision == "deny"
    machine.stop("It listens on 443.")

    shown, rule = words_of(page_of(machine)), machine.rows()[-1]["rule"]
    for part in ("It listens on 443.", "-listen 80 +listen 443", "nginx -t unknown directive", f"deny · {rule}"):
        assert part in shown
    assert "only-in-the-version" not in shown

    for id in (1, 2, 5):
        machine.audit("forget", id, "--yes")
    assert not re.search("TLS|listen|rm -rf", words_of(page_of(machine)))


def test_imported_edits_have_diffs_too(machine):
    hunk = {"oldStart": 3, "oldLines": 1, "newStart": 3, "newLines": 1, "lines": ["-slow", "+fast"]}
    results = [
        {"filePath": "/srv/a.txt", "structuredPatch": [hunk]},
        {"filePath": "/srv/b.txt", "structuredPatch": [], "type": "create", "content": "new\n"},
        {"filePath": "/srv/.env", "structuredPatch": [], "type": "create", "content": "UNNAMED=private\n"},
    ]
    import_calls(machine, [(days_ago(1), "Edit", result) for result in results])
    shown = words_of(page_of(machine))
    assert "/srv/a.txt +1 −1 @@ -3,1 +3,1 @@ -slow +fast" in shown
    assert "/srv/b.txt +1 −0 +new" in shown
    assert "private" not in shown


@pytest.mark.parametrize(("since", "title", "bars"), [("20d", "day", 11), ("300d", "week", 29)])
def test_charts_keep_idle_days_and_lose_no_cost(machine, since, title, bars):
    import_calls(machine, [(days_ago(days), "Bash", "ok") for days in (200, 11, 1)])
    page = page_of(machine, "--since", since)
    costs = [float(usd) for usd in re.findall(r", cost: \$([\d.]+)<", page)]
    assert f"Cost per {title}" in page
    assert (len(costs), sum(costs)) == (bars, machine.json("report", "--since", since)["totals"]["cost_usd"])


def test_a_long_session_shows_its_end_and_says_so(machine):
    import_calls(machine, [(days_ago(1) + timedelta(seconds=at), "Bash", "ok") for at in range(MOST_STEPS + 3)])
    shown = words_of(page_of(machine))
    assert "3 earlier steps" in shown
    assert [f"step {at}." in shown for at in (2, 3, MOST_STEPS + 2)] == [False, True, True]


def test_nothing_recorded_runs_even_without_the_pages_policy(machine):
    machine.prompt(ATTACK + "\u202e", session=ATTACK)
    machine.call(ATTACK, {"command": ATTACK}, error=ATTACK, session=ATTACK)
    machine.write_by_tool("<img src=x>", ATTACK, session=ATTACK)
    page = page_of(machine)
    assert "\u202e" not in page
    script = 'return ["img", "script", "svg"].map(name => document.querySelectorAll(name).length)'
    assert measured(machine, page, script) == [0, 2, 2]


def test_tables_sort_by_value_and_nothing_is_wider_than_a_phone(machine):
    for tool, ms in [("Bash", 900), ("Read", 20_000), ("mcp__" + "long" * 40, 35)]:
        machine.call(tool, {"command": "x" * 900}, ms=ms)
    script = """const table = document.querySelector("table");
        const heading = [...table.querySelectorAll("th")].find(each => each.textContent == "p95");
        const click = () => (heading.click(), [...table.tBodies[0].rows].map(row => row.cells[0].textContent[0]));
        return [click(), click(), document.documentElement.scrollWidth <= innerWidth]"""
    assert measured(machine, page_of(machine), script, width=390) == [list("RBm"), list("mBR"), True]


def test_the_policy_admits_the_pages_own_script(machine):
    machine.call("Bash", {"command": "ls"})
    script = re.search(r"(?s)<script>(.*)</script>", page := page_of(machine))[1]
    assert f"script-src 'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'" in page


@pytest.mark.parametrize("database", ["sqlite", "mariadb"], indirect=True)
def test_the_servers_page(database, machine):
    machine.prompt("Tidy up")
    machine.bash("rm -rf /")
    machine.audit("sync")
    assert f"rm -rf / deny · {machine.rows()[-1]['rule']}" in words_of(page_of(machine, "--server"))
