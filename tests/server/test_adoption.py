"""Taking over the tables of the old scripts."""

import json
import re
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.servers import echo, only
from tests.support.transcripts import Transcript

pytestmark = only("mariadb", "mysql")

TYPED = [
    """CREATE TABLE protokoll (id INT AUTO_INCREMENT PRIMARY KEY, timestamp TIMESTAMP DEFAULT CURRENT_TIMESTAMP,
        request JSON NOT NULL, response JSON, request_timestamp DATETIME(6), response_timestamp DATETIME(6),
        duration_ms INT, tokens_input INT, tokens_output INT, tokens_total INT AS (tokens_input + tokens_output),
        status ENUM('pending', 'completed', 'error') DEFAULT 'pending', client VARCHAR(50)) CHARSET utf8mb4""",
    """CREATE TABLE file_backup_history (id INT AUTO_INCREMENT PRIMARY KEY, file_path VARCHAR(512) NOT NULL,
        file_content LONGTEXT NOT NULL, content_hash CHAR(64) NOT NULL, version INT NOT NULL, file_size INT,
        changed_at DATETIME DEFAULT CURRENT_TIMESTAMP, reason VARCHAR(255), UNIQUE (file_path, version))
        CHARSET utf8mb4""",
]
NARROW = [
    """CREATE TABLE protokoll (ID INT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
        timestamp DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP COMMENT '100%: it''s now',
        Request TEXT NOT NULL, response VARCHAR(200) NOT NULL DEFAULT '', request_timestamp DATETIME(3),
        duration_ms DECIMAL(8, 2), tokens_total SMALLINT, status VARCHAR(7) NOT NULL DEFAULT 'pending',
        host VARCHAR(1), KEY (status)) CHARSET latin1 ENGINE MyISAM""",
    """CREATE TABLE file_backup_history (id INT AUTO_INCREMENT PRIMARY KEY, file_path VARCHAR(150) NOT NULL,
        file_content MEDIUMTEXT, content_hash VARCHAR(32), version SMALLINT NOT NULL DEFAULT 1,
        changed_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP, reason ENUM('backup'), KEY by_path (file_path))
        CHARSET latin1 ROW_FORMAT COMPACT""",
]
OLD_CALL = """INSERT INTO protokoll (request, request_timestamp, status) VALUES
    ('{"event": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ssh pve1 echo Größe"}}', %s, 'error')"""
OLD_VERSION = (
    "INSERT INTO file_backup_history (file_path, file_content, content_hash, version) VALUES (%s, 'Größe', '', 1)"
)


def create(database, statements):
    for statement in statements:
        database.sql(statement)


def definitions(database):
    tables = [name for row in database.sql("SHOW TABLES") for name in row.values()]
    return [database.sql(f"SHOW CREATE TABLE {name}") for name in tables]


@pytest.mark.parametrize("tables", [TYPED, NARROW], ids=["typed", "narrow"])
def test_old_rows_stay_and_ours_join_them(machine, database, tables):
    path, long_name = machine.write("a.php", b"\xff not UTF-8"), "/".join(["d" * 200] * 5)
    create(database, tables)
    database.sql(OLD_CALL, "2026-07-01 12:00:00")
    database.sql(OLD_VERSION, str(path))
    before = definitions(database)
    assert "ALTER TABLE protokoll" in machine.audit("server", "upgrade", "--dry-run").stdout
    assert definitions(database) == before
    for name in ("a.php", "A.php", long_name):
        machine.write_by_tool(name, "🚀")
    machine.call("mcp__x__y", {"z": 0.1, "a": 10**30, "texts": ["🚀" * 9000] * 40}, error="no")
    machine.bash("sleep 9", id="slow")
    machine.audit("sync")
    database.sql(OLD_CALL, "2026-07-02 12:00:00")
    machine.after("Bash", {"command": "sleep 9"}, "slow")
    machine.audit("sync")

    rows = machine.json("log", "--server")
    assert [(row["id"], row["source"], row["status"]) for row in rows[:2]] == [
        (1, "legacy", "failed"),
        (7, "legacy", "failed"),
    ]
    assert [(row["timestamp"], row["status"]) for row in rows[2:]] == [
        (row["timestamp"], row["status"]) for row in machine.rows()
    ]
    assert len(machine.json("log", "--server", "--target", "pve1", "--until", "2026-07-01")) == 1
    assert "Größe" in machine.audit("show", 1, "--server").stdout
    assert machine.json("report", "--server", "--by", "tool")["totals"]["calls"] == 7
    versions = database.sql(
        "SELECT version, file_content FROM file_backup_history WHERE file_path = %s ORDER BY 1", str(path)
    )
    assert [tuple(row.values()) for row in versions] == [
        (1, "Größe".encode()),
        (2, b"\xff not UTF-8"),
        (3, "🚀".encode()),
    ]
    machine.audit("forget", 1, "--yes")
    machine.audit("sync")
    machine.audit("verify", "--server")
    database.sql("UPDATE protokoll SET timestamp = timestamp - INTERVAL 1 HOUR WHERE id = 3")
    assert "(timestamp)" in machine.failure("verify", "--server")


@pytest.mark.parametrize("setting", ["Europe/Berlin", None])
def test_datetimes_keep_the_zone_of_the_old_rows(machine, database, join, setting):
    create(database, TYPED)
    for local in ("2026-01-10 12:00:00", "2026-07-10 12:00:00"):
        database.sql(OLD_CALL, local)
    for session, start in (("earlier", "2026-07-10T09:30:00Z"), ("later", "2026-07-10T10:30:00Z")):
        transcript = Transcript(machine.claude, session, at=start)
        transcript.call("Bash", {"command": f"echo {session}"})
        transcript.save()
    machine.audit("import")
    echo(machine, "now")
    machine.configure(f'[server]\ntimezone = "{setting}"\n' if setting else "")
    database.sql("SET GLOBAL time_zone = '+02:00'")
    try:
        machine.audit("sync")
    finally:
        database.sql("SET GLOBAL time_zone = 'SYSTEM'")

    utc = datetime.fromisoformat(machine.rows()[-1]["timestamp"])
    offset = ZoneInfo(setting).utcoffset(utc) if setting else timedelta(hours=2)
    assert database.sql("SELECT MAX(request_timestamp) AS at FROM protokoll") == [{"at": utc + offset}]
    reader = join()
    times = [row["timestamp"][:16] for row in reader.json("log", "--server")]
    assert times == [f"2026-01-10 {11 if setting else 10}:00", "2026-07-10 10:00", "2026-07-10 10:30", str(utc)[:16]]
    reader.audit("verify", "--server", "--all")


def test_everything_that_cannot_be_adopted_is_named_before_any_change(machine, database):
    create(database, TYPED)
    database.sql("ALTER TABLE protokoll ADD tenant INT NOT NULL, ADD source INT")
    database.sql("ALTER TABLE file_backup_history ADD UNIQUE once (content_hash)")
    database.sql("CREATE TABLE token_usage (amount INT)")
    before = definitions(database)
    for command in (["sync"], ["server", "upgrade", "--dry-run"]):
        message = machine.failure(*command)
        assert all(name in message for name in ("protokoll.tenant", "protokoll.source", "`once`", "`token_usage`"))
        assert message.count("\n") == 1
    assert definitions(database) == before


def test_an_interrupted_upgrade_goes_on_where_it_stood(machine, database):
    create(database, TYPED)
    statements = machine.audit("server", "upgrade", "--dry-run").stdout.split(";\n")[:-1]
    create(database, statements[:-3])
    left = machine.audit("server", "upgrade", "--dry-run").stdout.split(";\n")[:-1]
    unrepeatable = [each for each in left if "INTO audit_settings" not in each]
    words = [[sorted(re.findall(r"\w+|\S", each)) for each in some] for some in (unrepeatable, statements[-3:])]
    assert words[0] == words[1]  # SQLAlchemy 2.0.0 writes a table's options in any order
    machine.audit("sync")
    assert "is up to date" in machine.audit("server", "upgrade").stderr


def test_keys_are_fitted_to_the_wider_columns(machine, database):
    database.sql(
        """CREATE TABLE protokoll (id INT AUTO_INCREMENT PRIMARY KEY, request TEXT, project VARCHAR(100),
        host VARCHAR(20), user VARCHAR(20), tool_name VARCHAR(50), client VARCHAR(50), timestamp DATETIME,
        KEY many (project, host, user, tool_name, client, timestamp DESC), FULLTEXT (request)) CHARSET utf8mb4"""
    )
    database.sql("CREATE TABLE notes (about INT, FOREIGN KEY (about) REFERENCES protokoll (id))")
    database.sql(
        """CREATE TABLE file_backup_history (id INT AUTO_INCREMENT UNIQUE, file_path VARCHAR(512), version INT,
        file_content TEXT, reason VARCHAR(100), PRIMARY KEY (file_path(20), version), KEY (reason, file_path))"""
    )
    for name in ("one", "two"):
        machine.write_by_tool(name, name)
    machine.audit("sync")
    machine.audit("verify", "--server")


@pytest.mark.parametrize(
    ("column", "named"),
    [
        ("status VARCHAR(9) CHECK (status IN ('pending', 'completed'))", "`protokoll.status` has a CHECK"),
        ("session_id VARCHAR(40), CONSTRAINT its FOREIGN KEY (session_id) REFERENCES sessions (id)", "key `its`"),
    ],
)
def test_a_constraint_that_would_refuse_our_rows_is_named(machine, database, column, named):
    database.sql("CREATE TABLE sessions (id VARCHAR(40) PRIMARY KEY)")
    database.sql(f"CREATE TABLE protokoll (id INT AUTO_INCREMENT PRIMARY KEY, request JSON, {column})")
    before = definitions(database)
    assert named in machine.failure("sync")
    assert definitions(database) == before


def test_the_plan_does_not_depend_on_the_servers_mode(machine, database):
    create(database, TYPED)
    database.sql("SET GLOBAL sql_mode = 'ANSI'")
    try:
        assert "ALTER TABLE protokoll" in machine.audit("server", "upgrade", "--dry-run").stdout
    finally:
        database.sql("SET GLOBAL sql_mode = DEFAULT")


def test_an_upgrade_outlasts_the_timeout_but_not_a_silent_server(machine, database):
    create(database, TYPED)
    machine.configure("[server]\ntimeout = 4\n")
    waiting = "SELECT 1 FROM information_schema.processlist WHERE db = %s AND info LIKE 'ALTER%%' AND time >= 5"
    with database.server.connect(database.name) as old_script:
        old_script.begin()
        old_script.query("SELECT 1 FROM protokoll")
        with machine.start("sync") as job:
            while not database.sql(waiting, database.name):
                assert job.poll() is None
                time.sleep(0.2)
            with database.server.frozen():
                assert "stopped answering" in job.communicate(timeout=60)[1]


@pytest.mark.parametrize("tables", [TYPED, NARROW], ids=["typed", "narrow"])
def test_an_old_row_is_found_by_its_target_however_the_name_is_put_together(machine, database, tables):
    reaching = ["ssh root@PVE1 uptime", 'ssh pve"1" uptime', "for host in pve{1,2}; do scp a $host:; done"]
    create(database, tables)
    for command in (*reaching, "ssh pve10 uptime", "make"):
        request = json.dumps({"tool_name": "Bash", "tool_input": {"command": command}})
        database.sql("INSERT INTO protokoll (request) VALUES (%s)", request)
    machine.audit("server", "upgrade")
    for pattern, ids in {"pve1": [1, 2, 3], "P[uv]e1?": [4], "pve🚀": []}.items():
        assert [row["id"] for row in machine.json("log", "--server", "--target", pattern)] == ids
