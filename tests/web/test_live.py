"""`audit ui`."""

import html
import re
from datetime import timedelta
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from cli.web.pages.sessions import STEPS
from tests.stored.test_releases import adopt
from tests.support.browser import ATTACK, days_ago, import_calls, serious_findings, serving
from tests.support.servers import only

REWRITE_AND_HOLD = """
[delivery_gate]
disk_warn_gb = 1000000
disk_block_gb = 1000000
[[rule]]
id = "slowly"
pattern = "--fast"
replacement = "--slow"
action = "rewrite"
"""


@pytest.fixture
def day(machine):
    machine.write("site.conf", "listen 80\n")
    machine.prompt("Move the shop to TLS")
    machine.write_by_tool("site.conf", "listen 443\n")
    machine.call("Bash", {"command": "ssh web1 nginx -t"}, ATTACK)
    machine.call("mcp__" + "long" * 30, {"query": "orders", "region": "north"}, agent_id="helper")
    machine.bash("ssh pve1 qm destroy 105")
    machine.stop("It listens on 443.")
    return machine


def views(machine):
    return {
        "/": ["Move the shop to TLS", "1 blocked", "1 file changed", "Claude Code"],
        "/sessions/s1": [
            "+listen 443",
            "deny · guest-destroy",
            "region north",
            "subagent helper",
            "It listens on 443.",
        ],
        "/calls?target=web*": ["nginx -t"],
        "/calls?rule=guest-destroy&verdict=deny": ["qm destroy 105"],
        "/calls/1": ["What undo would do", "4 calls"],
        "/calls/3": [ATTACK, "Move the shop to TLS"],
        "/search?q=ONERROR": ["nginx -t"],
        "/files": ["site.conf"],
        f"/files{machine.project}/site.conf?from=2&to=1": ["-listen 443", "+listen 80"],
        "/usage": ["Bash", "pve1"],
    }


def links(text, pattern):
    return [html.unescape(link) for link in re.findall(pattern, text)]


def test_every_page_is_whole_and_accessible(day, page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    with serving(day) as site:
        page.goto(site.address("/"))
        expect(page).to_have_url(site.origin + "/")
        for at, (path, parts) in enumerate(views(day).items()):
            width, scheme = [(1280, "light"), (390, "dark")][at % 2]
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            page.goto(site.origin + path)
            for part in parts:
                expect(page.locator("main")).to_contain_text(part)
            assert (serious_findings(page), page.locator("img").count()) == ([], 0), path
    assert all(url.startswith((site.origin, "data:")) for url in asked)


@only("sqlite", "mariadb")
def test_the_fleets_pages_say_the_same_and_follow_a_sync(database, day, page):
    day.audit("sync")
    with serving(day, "--server") as site:
        for path, parts in views(day).items():
            page.goto(site.address(path))
            for part in parts:
                expect(page.locator("main")).to_contain_text(part)
        page.goto(site.address("/"))
        day.prompt("From afar", session="s2")
        day.audit("sync")
        expect(page.locator("main")).to_contain_text("From afar")


def test_nothing_shows_without_the_token_or_to_a_foreign_host(day):
    with serving(day) as site:
        for path in ("/", "/calls/1", "/edition", "/nowhere", "/?token=wrong", "/?token=%C3%A4"):
            status, text = site.get(path, with_token=False)
            assert (status, "TLS" in text, site.token in text) == (403, False, False)
        assert site.get("/", Host="example.org")[0] == 403
        assert site.get("/", Host="localhost:9")[0] == 200


def test_every_link_leads_to_a_page_and_none_adds_an_event(day):
    day.prompt("odd", session="a/b ?#%")
    day.write_by_tool("odd name?#%.txt", "x\n", session="a/b ?#%")
    events = day.sql("SELECT COUNT(*) FROM events")
    with serving(day) as site:
        found = {link for path in views(day) for link in links(site.text(path), r'href="(/[^"#]*)')}
        assert {f"/sessions/{quote('a/b ?#%', safe='')}", "/calls/2"} <= found
        for link in found:
            site.text(link)
    assert day.sql("SELECT COUNT(*) FROM events") == events


def test_every_row_of_the_first_release_has_its_pages(new_machine):
    machine = adopt(new_machine(), "0.1.0")
    with serving(machine) as site:
        lists = [site.text(path) for path in ("/", "/files", "/calls", "/usage?since=2000-01-01")]
        found = {link for text in lists for link in links(text, r'href="(/(?:sessions|calls|files)/[^"#?]*)')}
        assert {f"/calls/{row['id']}" for row in machine.rows()} < found
        for link in found:
            site.text(link)
    machine.audit("report", "--html", machine.root / "report.html", "--since", "2000-01-01")


def test_a_rewritten_call_shows_what_ran_and_a_held_stop_its_reason(machine):
    machine.configure(REWRITE_AND_HOLD)
    machine.prompt("Tidy up")
    machine.bash("zebrafinch --fast")
    assert machine.stop().decision == "deny"
    machine.audit("report", "--html", machine.root / "report.html")
    report = (machine.root / "report.html").read_text()
    assert re.search("(?s)The end of a turn was held.*deny · disk-full.*Prompt #1</b> Tidy up", report)
    assert [row["id"] for row in machine.json("log", "--rule", "disk-full")] == [1]
    with serving(machine) as site:
        for text in (report, site.text("/sessions/s1")):
            assert re.search(r'(?s)"said">zebrafinch --slow<.*<s>zebrafinch --fast</s>.*deny · disk-full', text)


def test_a_wrong_address_is_explained(day):
    with serving(day) as site:
        for path, status, part in [
            ("/calls?since=soon", 400, "is no time"),
            ("/calls?verdict=no", 400, "deny, ask"),
            ("/calls?before=-1", 400, "whole number"),
            ("/usage?tz=Mars", 400, "no time zone"),
            ("/calls/" + "9" * 30, 404, "no prompt or call"),
            ("/sessions/none", 404, "no session"),
            ("/files/etc/passwd", 404, "No version"),
            (f"/files{day.project}/site.conf?to=9", 400, "no version 9"),
        ]:
            answer = site.get(path)
            assert (answer[0], part in answer[1]) == (status, True), path


def test_a_timeline_grows_and_keeps_what_is_open_and_keys_go_from_prompt_to_prompt(day, page):
    with serving(day) as site:
        page.goto(site.address("/sessions/s1"))
        page.locator(".verdict summary").click()
        day.prompt("And now web2")
        day.bash("echo just-now")
        expect(page.locator("main")).to_contain_text("echo just-now")
        expect(page.locator(".verdict[open]")).to_have_count(1)
        expect(page.get_by_text("at work")).to_have_count(1)
        for key, step in (("j", 1), ("j", 6), ("k", 1)):
            page.keyboard.press(key)
            expect(page).to_have_url(re.compile(f"#step-{step}$"))


def test_a_prompt_shows_what_undo_would_do(day):
    with serving(day) as site:
        assert re.search(r"(?s)restore.*site\.conf.*audit undo --call 1", site.text("/calls/1"))
    assert (day.project / "site.conf").read_text() == "listen 443\n"


def test_paging_shows_every_row_once_in_both_directions(machine):
    total = STEPS + 7
    import_calls(machine, [(days_ago(1) + timedelta(seconds=at // 3), "Bash", "ok") for at in range(total)])

    def walk(site, path, onwards):
        seen = []
        while path:
            text = site.text(last := path)
            seen += re.findall(r'id="(?:row|step)-(\d+)', text)
            path = next(iter(links(text, onwards)), None)
        assert sorted(map(int, seen)) == list(range(1, total + 1))
        return last

    with serving(machine) as site:
        for path in ("/calls?limit=40", "/search?q=step"):
            walk(site, walk(site, path, r'rel="next" href="([^"]*)'), r'rel="prev" href="([^"]*)')
        assert "7 earlier steps" in site.text("/sessions/old")
        walk(site, walk(site, "/sessions/old", r'href="([^"]*)">↑'), r'href="([^"#]*)[^"]*">↓')


def test_a_secret_that_was_learnt_later_shows_nowhere(machine):
    secret = "Zq8vT2mLx9Rw"
    machine.prompt(f"try {secret} there")
    machine.write_by_tool("notes.txt", f"{secret}\n")
    machine.call("Bash", {"command": f"mysql -p{secret} shop"})
    with serving(machine) as site:
        for path in ("/", "/sessions/s1", "/calls", "/calls/1", "/calls/2", "/search?q=try", "/usage?by=session"):
            assert secret not in site.text(path), path
        assert secret not in site.text(f"/files{machine.project}/notes.txt")
        assert "No prompt or call contains" in site.text(f"/search?q={secret}")


def test_a_port_in_use_is_named(machine):
    with serving(machine) as site:
        assert "choose another with --port" in machine.failure("ui", "--port", site.origin.rpartition(":")[2])


def test_sessions_that_start_alike_are_told_apart(machine):
    for session in ("01a2d678-1111", "01a2d678-2222"):
        machine.prompt("hello", session=session)
    with serving(machine) as site:
        text = site.get("/")[1]
    assert (">01a2d678-1<" in text, ">01a2d678-2<" in text) == (True, True)
