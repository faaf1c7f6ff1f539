import pytest


@pytest.fixture
def day(machine):
    machine.prompt("Prüfe die Größe")
    machine.call("Bash", {"command": "ssh web1 find /srv -name '*.log'"}, "one line\nthe disk is \x1b[31mfull")
    machine.call("Bash", {"command": "npm ci --force"}, error="disk quota exceeded", session="s2")
    return machine


def ids(machine, *arguments):
    return [row["id"] for row in machine.json("search", *arguments)]


def test_the_filters_of_log_and_text_that_looks_like_options(day):
    expected = {
        ("DISK",): [2, 3],
        ("disk", "-n1"): [3],
        ("disk", "--status=failed"): [3],
        ("disk", "--session", "s1"): [2],
        ("disk", "--target", "web1"): [2],
        ("disk", "--until", "2020-01-01"): [],
        ("-name",): [2],
        ("npm", "--force"): [3],
        ("'; DROP TABLE events; --",): [],
        ("\udcff\udcff\udcff",): [],
    }
    assert {arguments: ids(day, *arguments) for arguments in expected} == expected


def test_the_table_shows_where_the_text_stands(day):
    assert "…is \\x1b[31mfull" in day.audit("search", "full").stdout
    assert day.audit("search", "--", "--since").stderr == "No prompt or call contains `--since`.\n"


def test_it_works_where_no_index_can_be_written(day):
    (day.data / "search.db").mkdir()
    done = day.audit("search", "quota")
    assert "npm ci" in done.stdout
    assert "without the index" in done.stderr


def test_forgotten_text_leaves_the_index(machine):
    machine.call("Bash", {"command": "echo 龘靐齉"})
    assert ids(machine, "龘靐齉") == [1]
    assert "靐齉".encode() in (machine.data / "search.db").read_bytes()
    machine.audit("forget", 1, "--yes")
    assert "靐齉".encode() not in machine.stored_bytes()
    assert ids(machine, "龘靐齉") == []


@pytest.mark.parametrize("database", ["sqlite", "mariadb"], indirect=True)
def test_the_server_finds_the_same(database, day):
    day.audit("sync")
    for text in ("GRÖSSE", "disk", "*.log", "%", "line the"):
        assert ids(day, text, "--server") == ids(day, text)
