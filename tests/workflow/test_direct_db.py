import pytest

from audit.workflow.direct_db import tables_in


@pytest.mark.parametrize(
    ("command", "tool"),
    [
        ("mysql ki_dev -e 'SELECT * FROM users'", "db_select"),
        ("ssh db1 'sudo mariadb shop' < dump.sql", "db_select"),
        ("docker exec -i db mysql -h db1 -uroot", "db_select"),
        ("n=$(mysql -Ne 'SELECT COUNT(*) FROM subtasks')", "db_select"),
        ("mysql -e \"SELECT task_id FROM notes WHERE text = 'from tasks'\"", "db_select"),
        ("/usr/bin/mysql -e \"INSERT INTO tasks (title) VALUES ('x')\"", "tasks_create"),
        ("mariadb --execute='UPDATE `ki_dev`.`TASKS` SET status = 1'", "tasks_create"),
        ("mysql ki_dev <<'SQL'\nDELETE FROM\n  task_results;\nSQL", "tasks_create"),
        ("echo 'SELECT * FROM users u, task_comments c' | ssh db1 mysql", "tasks_create"),
    ],
)
def test_a_client_is_denied_and_the_tool_is_named(desk, command, tool):
    desk.enable("direct-db")
    reply = desk.bash(command)
    assert (reply.decision, tool in reply.to_assistant) == ("deny", True)


@pytest.mark.parametrize(
    "command",
    [
        "grep -rn mysql .",
        "systemctl status mariadb",
        "mysql --version",
        "mysql -V",
        "which mysql",
        "mysqldump shop",
        "git commit -m 'drop mysql -e calls'",
        "command -v mysql",
        "sudo -u mysql ls",
        "psql -c 'SELECT 1'",
    ],
)
def test_everything_else_passes(desk, command):
    desk.enable("direct-db")
    assert desk.bash(command).body == {}


def test_the_names_can_be_changed(desk):
    desk.configure('[direct_db]\nclients = ["psql"]\ntool = "pg_query"\n')
    assert desk.bash("mysql shop").decision == "pass"
    assert "pg_query" in desk.before("Monitor", {"command": "psql shop"}).to_assistant


def test_an_exception_lifts_it_for_one_host(desk):
    desk.configure('[direct_db]\n[[exception]]\nrule = "direct-db"\nhost = "test-*"\n')
    assert [desk.bash(f"ssh {host} mysql").decision for host in ("test-db", "db1")] == ["pass", "deny"]


@pytest.mark.parametrize(
    ("sql", "tables"),
    [
        ("select * from a as x, b y join db.c on 1", ["a", "b", "c"]),
        ("DROP TABLE IF EXISTS a; TRUNCATE TABLE b; truncate c", ["a", "b", "c"]),
        ("INSERT INTO`a`(x) SELECT 1 /* from b */ -- from c", ["a"]),
        (r"SELECT 'it\'s from a' FROM b ORDER BY x DESC LIMIT 1, 2", ["b"]),
        ("DESC a", ["a"]),
        (
            "INSERT a SET x = REPLACE(y, 1, 2); REPLACE b SET x = 1; UPDATE LOW_PRIORITY IGNORE c SET x = 1",
            ["a", "b", "c"],
        ),
    ],
)
def test_tables(sql, tables):
    assert tables_in(sql) == tables
