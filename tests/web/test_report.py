import html
import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from cli.web.report import MOST_SESSIONS, MOST_STEPS
from tests.support.browser import ATTACK, days_ago, import_calls, serious_findings

RULES = """
[[rule]]
id = "no-finch"
program = "zebrafinch"
action = "deny"
message = "Not here."
[[rule]]
id = "no-sparrow"
program = "sparrow"
action = "ask"
"""


def page_of(machine, *options):
    machine.audit("report", "--html", machine.root / "report.html", *options)
    return (machine.root / "report.html").read_text()


def words_of(page):
    return " ".join(
        html.unescape(re.sub(r"(?s)<(style|script)>.*?</\1>|<.*?>", " ", re.sub("</?mark>", "", page))).split()
    )


def opened(page, machine):
    page_of(machine)
    page.goto((machine.root / "report.html").as_uri())
    return page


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


def test_an_edit_without_a_reported_patch_has_the_diff_of_its_input(machine):
    import_calls(
        machine, [(days_ago(1), "Edit", None, {"file_path": "/a", "old_string": "slow", "new_string": "fast"})]
    )
    assert "/a +1 −1 @@ -slow +fast" in words_of(page_of(machine))


def test_a_resumed_session_has_each_step_under_its_day(machine):
    times = [days_ago(3), days_ago(1)]
    import_calls(machine, [(time, "Bash", "ok") for time in times])
    assert re.search(
        ".*".join(f"{time:%A, %Y-%m-%d}.*step {at}" for at, time in enumerate(times)), words_of(page_of(machine))
    )


def test_older_history_is_named_and_no_import_advised(machine):
    import_calls(machine, [(days_ago(90), "Bash", "ok")])
    shown = words_of(page_of(machine))
    assert f"--since {days_ago(90):%Y-%m-%d}" in shown
    assert "import" not in shown


def test_every_block_and_question_is_listed_with_its_prompt_however_many_sessions_follow(machine):
    machine.configure(RULES)
    machine.prompt("Feed the birds")
    machine.bash("zebrafinch --all")
    machine.bash("sparrow")
    for number in range(MOST_SESSIONS):
        machine.prompt("later", session=f"later-{number}")
    shown = words_of(page_of(machine))
    for part in ("zebrafinch --all deny · no-finch", "Not here.", "ask · no-sparrow", "Prompt #1 Feed the birds"):
        assert part in shown
    assert "1 other objection" in shown
    assert f"The latest {MOST_SESSIONS} of {MOST_SESSIONS + 1} sessions" in shown


def test_what_a_diff_leaves_out_is_counted_and_its_hint_leads_to_that_diff(machine):
    machine.write("long.json", "x" * 700 + "false")
    machine.write_by_tool("long.json", "x" * 700 + "true")
    machine.write_by_tool("many.txt", "line\n" * 150)
    machine.write_by_tool("many.txt", "other\n")
    shown = words_of(page_of(machine))
    assert re.search(r"\+\[… 620 characters …\]x{80}true", shown)
    hint = re.search(r"31 more lines: audit (diff \S+ --from 0 --to 1)", shown)[1]
    assert machine.audit(*hint.split()).stdout.count("+line") == 150


def test_nothing_recorded_runs_even_without_the_pages_policy(machine, browser):
    machine.prompt(ATTACK + "\u202e", session=ATTACK)
    machine.call(ATTACK, {"command": ATTACK, ATTACK: ATTACK}, error=ATTACK, session=ATTACK)
    machine.write_by_tool("<img src=x>", ATTACK, session=ATTACK)
    assert "\u202e" not in page_of(machine)
    with browser.new_context(bypass_csp=True) as context:
        page = opened(context.new_page(), machine)
        assert [page.locator(name).count() for name in ("img", "script")] == [0, 1]


def test_it_sorts_searches_and_fits_a_phone(machine, page):
    for tool, ms in [("Bash", 900), ("Read", 20_000), ("mcp__" + "long" * 40, 35)]:
        machine.call(tool, {"command": "x" * 900, "more": f"field-{ms}"}, ms=ms)
    page.set_viewport_size({"width": 390, "height": 800})
    table = opened(page, machine).locator("table").first
    for order in ("RBm", "mBR"):
        table.get_by_role("button", name="p95").click()
        assert "".join(text[0] for text in table.locator("tbody td:first-child").all_inner_texts()) == order
    assert serious_findings(page) == []
    page.get_by_role("searchbox").fill("FIELD-900")
    expect(page.locator(".step:visible .tool")).to_have_text(["Bash"])


@pytest.mark.parametrize("database", ["sqlite", "mariadb"], indirect=True)
def test_the_servers_page(database, machine):
    machine.prompt("Tidy up")
    machine.bash("rm -rf /")
    machine.audit("sync")
    assert f"rm -rf / deny · {machine.rows()[-1]['rule']}" in words_of(page_of(machine, "--server"))
