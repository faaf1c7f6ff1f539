"""An enrolled machine adds to its own rows, and can do nothing else."""

from urllib.parse import urlsplit

import pymysql

from tests.support.servers import all_text, echo, echoed, enroll, only

OLD_TABLES = (
    """CREATE TABLE protokoll (id INT AUTO_INCREMENT PRIMARY KEY, request JSON NOT NULL, response JSON,
    timestamp TIMESTAMP DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP, request_timestamp DATETIME(6),
    tokens_input INT, tokens_output INT, tokens_total INT AS (tokens_input + tokens_output) STORED) CHARSET utf8mb4""",
    """INSERT INTO protokoll (request, request_timestamp)
    VALUES ('{"event": "PreToolUse", "tool_name": "Old", "tool_input": {"command": "echo ancient"}}', '2024-01-01')""",
)


def connection_of(machine):
    url = urlsplit(machine.env["AUDIT_SERVER_URL"])
    account = {"user": url.username, "password": url.password, "database": url.path[1:]}
    return pymysql.connect(host=url.hostname, port=url.port, autocommit=True, **account)


def attempt(connection, sql):
    """The rows, or None where the server refuses."""
    try:
        with connection.cursor() as cursor:
            cursor.execute(sql)
            return tuple(cursor.fetchall())
    except pymysql.MySQLError as error:
        assert error.args[0] != 1064, sql  # noqa: PT017
        return None


@only("mariadb", "mysql")
def test_a_machine_sees_and_adds_only_its_own(enrolled, machine, database, new_machine):
    for statement in OLD_TABLES:
        database.sql(statement)
    alpha, omega = enrolled("alpha"), enrolled("omega")
    for each, word in ((alpha, "alpha"), (omega, "omega")):
        each.project = alpha.project
        each.before("Bash", {"command": f"echo {word}"}, "open")
        each.write_by_tool("same.txt", f"file of {word}")
        each.audit("sync")
    alpha.after("Bash", {"command": "echo alpha"}, "open", "the answer")
    alpha.audit("sync")
    assert [row["version"] for row in database.sql("SELECT version FROM file_backup_history ORDER BY id")] == [1, 2, 3]
    assert "the answer" in str(database.sql("SELECT response FROM protokoll"))
    before = all_text(database)

    (ours, theirs), name = (row["id"] for row in database.sql("SELECT id FROM audit_streams")), database.name
    (journal,) = omega.sql("SELECT event_id FROM events WHERE seq = 1")
    add_row = "INSERT INTO audit_add_protokoll (stream_id, status, host) VALUES ({}, '', '{}')"
    with connection_of(alpha) as connection:
        for (table,) in attempt(connection, "SHOW TABLES"):
            seen = str(attempt(connection, f"SELECT * FROM {table}"))
            assert "omega" not in seen, table
            assert "ancient" not in seen, table
            assert attempt(connection, f"DELETE FROM {table}") is None
        for sql in (
            "UPDATE audit_own_protokoll SET request = '{}'",
            "UPDATE audit_add_contents SET data = ''",
            "INSERT INTO audit_add_contents (root_id, digest, piece, size, codec, salt, data)"
            " SELECT root_id, digest, -1, size, codec, salt, '{}' FROM audit_own_contents",
            add_row.format(theirs, "web"),
            f"CALL audit_sum_protokoll({theirs}, 0)",
            add_row.format(ours, f"{name}-omega"),
            add_row.format(ours, "web") + " ON DUPLICATE KEY UPDATE request = '{}'",
            f"INSERT INTO audit_add_events VALUES ({theirs}, 99, 'x', 2, 0, 'x', '{{}}', 'x')",
            f"REPLACE INTO audit_add_events VALUES ({ours}, 1, 'x', 2, 0, 'x', '{{}}', 'x')",
            f"CALL audit_open_stream('{journal['event_id']}', NULL, 1, 'x', 0, 'x', 1, NULL, 'h', 'u', 'p', NOW())",
        ):
            assert attempt(connection, sql) is None, sql
        assert all_text(database) == before
        for piece in (0, 1):
            again = f"root_id, digest, {piece}, size, codec, salt, 'forged'"
            columns = "root_id, digest, piece, size, codec, salt, data"
            assert (
                attempt(
                    connection, f"INSERT INTO audit_add_contents ({columns}) SELECT {again} FROM audit_own_contents"
                )
                == ()
            )

    alpha.audit("verify", "--server")
    machine.audit("verify", "--server", "--all")
    assert "omega" not in alpha.audit("log", "--server").stdout
    fresh = new_machine()
    fresh.audit("server", "restore", env={"AUDIT_SERVER_URL": alpha.env["AUDIT_SERVER_URL"]})
    assert fresh.rows() == alpha.rows()

    tools = machine.json("report", "--server", "--by", "tool")
    machine.audit("prune", "--server", "--before", "2025-01-01", "--yes")
    assert "ancient" not in all_text(database)
    assert machine.json("report", "--server", "--by", "tool") == tools


@only("mariadb", "mysql")
def test_a_machine_cannot_change_what_has_ended(enrolled, database):
    web = enrolled("web")
    web.bash("qm destroy 105")
    web.call("Bash", {"command": "false"}, error="exit 1")
    web.after("Bash", {"command": "true"}, "answered-first")
    web.audit("sync")
    web.before("Bash", {"command": "true"}, "answered-first")
    web.audit("sync")
    rows = database.sql("SELECT * FROM protokoll ORDER BY id")
    sql = """SELECT parameter_name AS name FROM information_schema.parameters
        WHERE specific_schema = DATABASE() AND specific_name = 'audit_change_protokoll' ORDER BY ordinal_position"""
    names = [row["name"].removeprefix("p_") for row in database.sql(sql)]
    forgeries = [
        rows[0] | {"status": "abandoned", "rule": None},
        rows[0] | {"rule": None},
        rows[1] | {"status": "completed", "duration_ms": 1, "tokens_total": 0, "timestamp": "2020-01-01"},
    ]
    with connection_of(web) as connection, connection.cursor() as cursor:
        for row in forgeries:
            cursor.callproc("audit_change_protokoll", [row[name] for name in names])
    assert database.sql("SELECT * FROM protokoll ORDER BY id") == rows
    web.audit("verify", "--server")


@only("mariadb", "mysql")
def test_erasures_wait_for_the_administrator(enrolled, machine, database, new_machine):
    web = enrolled("web")
    echo(web, "zebrafinch", "stays_quokka4711")
    web.prompt("a question")
    web.stop("first answer")
    web.audit("sync")
    web.stop("second answer", again=True)
    web.audit("forget", 1, "--yes")
    web.audit("forget", "--secret", "--yes", stdin="quokka4711\n")
    web.audit("sync")
    assert echoed(database)[:2] == ["zebrafinch", "stays_quokka4711"]
    assert "first answer" in str(database.sql("SELECT response FROM protokoll"))
    assert [row["waiting_erasures"] for row in machine.json("server", "status")] == [2]
    web.audit("verify", "--server")
    assert "administrator" in web.failure("prune", "--server", "--yes")
    fresh = new_machine()
    fresh.audit("server", "restore", env={"AUDIT_SERVER_URL": web.env["AUDIT_SERVER_URL"]})
    assert "zebrafinch" not in fresh.audit("export").stdout

    machine.audit("prune", "--server", "--yes")
    web.audit("sync")
    assert echoed(database)[:2] == ["erased", "stays_"]
    assert "zebrafinch" not in all_text(database)
    assert "quokka4711" not in all_text(database)
    assert [row["waiting_erasures"] for row in machine.json("server", "status")] == [0]
    web.audit("verify", "--server")


@only("mariadb")
def test_a_shared_accounts_journal_is_handed_over_and_revoked(machine, database):
    echo(machine, "early")
    machine.audit("sync")
    administrator, name = {"AUDIT_SERVER_URL": database.administrator()}, f"{database.name}-web"
    shared, journal = machine.env["AUDIT_SERVER_URL"], machine.json("server", "status")[0]["journal"]
    machine.env |= administrator
    assert "--journal" in machine.failure("sync", env={"AUDIT_SERVER_URL": enroll(machine, name)})
    own = {"AUDIT_SERVER_URL": enroll(machine, name, "--journal", journal[:8])}
    echo(machine, "late")
    machine.audit("sync", env=own)
    machine.audit("sync", env={"AUDIT_SERVER_URL": shared})
    assert echoed(database) == ["early", "late"]
    assert "another name" in machine.failure("server", "enroll", database.user)
    machine.audit("server", "enroll", name, "--revoke")
    assert "refused the login" in machine.failure("sync", env=own)
    assert [row["state"] for row in machine.json("server", "status")] == ["revoked"]
    own = {"AUDIT_SERVER_URL": enroll(machine, name)}
    assert [row["state"] for row in machine.json("server", "status")] == ["not heard from"]
    machine.audit("sync", env=own)
    assert [row["state"] for row in machine.json("server", "status")] == ["ok"]


@only("mariadb")
def test_the_administrator_sees_each_erasure_and_can_refuse_one(enrolled, machine, database):
    web = enrolled("web")
    web.bash("qm destroy 105; echo evidence")
    echo(web, "zebrafinch")
    web.audit("sync")
    web.audit("forget", 1, 2, "--yes")
    web.audit("sync")
    _, evidence, name = machine.audit("prune", "--server", stdin="n\n", code=1).stdout.split("Erasure ")
    assert "[deny guest-destroy] qm destroy 105" in evidence
    assert "zebrafinch" in name
    refusal = ("prune", "--server", "--refuse", evidence.split(": ")[0])
    assert "administrator" in web.failure(*refusal)
    machine.audit(*refusal)
    assert "is waiting" in machine.failure(*refusal)

    with machine.start("prune", "--server") as asking:
        assert asking.stdout.readline()
        echo(web, "late")
        web.audit("sync")
        web.audit("forget", 3, "--yes")
        web.audit("sync")
        asking.communicate("y\n")
    assert (asking.returncode, echoed(database)) == (1, ["evidence", "zebrafinch", "late"])
    machine.audit("prune", "--server", "--yes")
    assert echoed(database) == ["evidence", "erased", "erased"]
    machine.audit("verify", "--server", "--all")


@only("sqlite", "mariadb")
def test_what_the_server_has_pruned_does_not_come_back(machine, database):
    machine.before("Bash", {"command": "echo open"})
    machine.write_by_tool("a.txt", "old file")
    machine.audit("sync")
    machine.audit("prune", "--server", "--before", "2100-01-01", "--yes")
    machine.hook("SessionEnd")
    echo(machine, "new")
    machine.audit("sync")
    assert echoed(database) == ["erased", "erased", "new"]
    assert "old file" not in all_text(database)
    assert "prune --server" in machine.audit("verify", "--server", "--all").stdout
    database.sql("UPDATE protokoll SET request = NULL")
    assert "was changed" in machine.failure("verify", "--server")


@only("mariadb")
def test_a_row_of_a_scrapped_machine_is_erased_through_its_restored_journal(enrolled, machine, database, new_machine):
    web, name = enrolled("web"), f"{database.name}-web"
    echo(web, "zebrafinch", "stays")
    web.audit("sync")
    machine.audit("server", "enroll", name, "--revoke")
    (row,) = machine.json("server", "status")
    stand_in = new_machine()
    stand_in.env["AUDIT_SERVER_URL"] = enroll(machine, name)
    stand_in.audit("server", "restore", "--journal", row["journal"])
    (found,) = stand_in.json("search", "zebrafinch")
    stand_in.audit("forget", found["id"], "--yes")
    stand_in.audit("sync")
    machine.audit("prune", "--server", "--yes")
    assert echoed(database) == ["erased", "stays"]
    machine.audit("verify", "--server", "--all")
