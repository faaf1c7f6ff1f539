"""Finding the server, reaching it safely, and saying why not."""

import datetime
import random
import socket
import threading
from urllib.parse import quote

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from hypothesis import given
from hypothesis import strategies as st

from audit.config.server import ServerSettings
from audit.config.server_address import server_address
from audit.system.home import Home
from storage.errors import Failure
from storage.server.address import MysqlAddress, parse_url
from storage.server.connection import connected
from storage.server.errors import NoSuchTable
from storage.server.tasks import ids_with_results
from tests.support.servers import Database, echo, echoed, only, running


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path, tmp_path)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("mysql://me:p@ss/w#r:d?@db.example/audit", ("db.example", 3306, "me", "p@ss/w#r:d?", "audit")),
        ("mariadb+pymysql://me@[::1]:3307/audit?charset=utf8mb4", ("::1", 3307, "me", "", "audit")),
        ("mysql:///audit?unix_socket=/run/mysqld.sock", ("/run/mysqld.sock", 3306, "login", "", "audit")),
    ],
)
def test_urls_as_users_type_them(url, expected):
    assert parse_url(url, "login") == MysqlAddress(*expected)


@given(st.text(min_size=1))
def test_any_password_can_be_written_and_is_never_shown(password):
    address = parse_url(f"mysql://me:{quote(password, safe='')}@host/db", "login")
    assert address.password == password
    assert str(address) == repr(address) == "mysql://me@host:3306/db"


@pytest.mark.parametrize(
    "url",
    ["sqlite:///hunter2.db", "mysql://me:hunter2/db", "postgres://me:hunter2@h/db", "mysql://me:hunter2@h/db?ssl=0"],
)
def test_a_bad_url_is_not_quoted(url):
    with pytest.raises(Failure) as failure:
        parse_url(url, "login")
    assert "hunter2" not in str(failure.value)


def test_the_url_comes_before_the_setting_and_that_before_the_old_variables(home):
    home.env_file.write_bytes(b"\xef\xbb\xbfCLAUDE_DB_HOST=old\r\nexport CLAUDE_DB_PASSWORD='a$b #c'\r\nother line\r\n")
    configured = ServerSettings(url="mysql://me@configured/db")
    old = server_address(home, ServerSettings(), {"CLAUDE_DB_USER": "me"})
    assert old == MysqlAddress("old", 3306, "me", "a$b #c", "ki_dev")
    assert server_address(home, configured, {}).host == "configured"
    assert server_address(home, configured, {"AUDIT_SERVER_URL": "mysql://me@given/db"}).host == "given"
    home.env_file.write_text('\nCLAUDE_DB_PASSWORD="unclosed\n')
    with pytest.raises(Failure, match="line 2"):
        server_address(home, configured, {})


@pytest.mark.parametrize(("host", "expected"), [("db.example", "verify"), ("localhost", "off"), ("/run/socket", "off")])
def test_another_host_is_reached_over_verified_tls(host, expected):
    assert MysqlAddress(host, 3306, "me", "", "db").encryption == expected


@only("mariadb", "mysql")
def test_each_mistake_gets_one_line_with_its_remedy(machine, database):
    def complaint(url):
        message = machine.failure("sync", env={"AUDIT_SERVER_URL": url})
        assert message.count("\n") == 1
        assert database.password not in message
        return message

    writer = database.account("SELECT, INSERT, UPDATE")
    assert "check the user and the password" in complaint(database.url.replace("@", "x@"))
    for number in range(12):  # MySQL answers an unknown user in one of three ways
        with pytest.raises(Failure, match="check the user and the password"):
            connected(parse_url(database.url.replace("//", f"//nobody{number}"), "login"))
    assert "no such database" in complaint(f"{database.url}x")
    assert "audit server upgrade" in complaint(writer)
    machine.audit("server", "upgrade")
    assert "INSERT and UPDATE to sync" in complaint(database.account("SELECT"))
    echo(machine, "a")
    machine.write_by_tool("a.txt", "b")
    machine.audit("forget", 2, "--yes")
    machine.audit("sync", env={"AUDIT_SERVER_URL": writer})
    assert echoed(database) == ["a", "erased"]
    database.sql("UPDATE audit_schema_version SET version_num = 's999'")
    assert "upgrade hook-audit" in complaint(database.url)


def test_a_silent_server_is_given_up_on(home):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = ServerSettings(url=f"mysql://me:hunter2@127.0.0.1:{silent.getsockname()[1]}/db", timeout=0.2)
        with pytest.raises(Failure, match="stopped answering"):
            connected(server_address(home, settings, {}))
        with pytest.raises(Failure, match="answer"):
            ids_with_results(server_address(home, settings, {}), "1", seconds=0.2)


@only("sqlite", "mariadb")
def test_a_rule_can_ask_for_a_tasks_result(database):
    address = parse_url(database.url, "login")
    database.sql("CREATE TABLE tasks (id INT)")
    with pytest.raises(NoSuchTable):
        ids_with_results(address, "425", 30)
    database.sql("CREATE TABLE task_results (task_id INT)")
    database.sql("INSERT INTO task_results VALUES (425)")
    assert ids_with_results(address, "425", 30) == [425]
    assert ids_with_results(address, "426", 30) == []


@only("sqlite", "mariadb")
def test_a_query_on_the_server_only_reads(machine, database):
    echo(machine, "a")
    machine.audit("sync")
    if database.kind != "sqlite":
        database.sql(f"GRANT ALL ON *.* TO {database.user}")
    for sql in ("DELETE FROM protokoll", "DROP TABLE protokoll", f"SELECT 1 INTO OUTFILE '{machine.root}/out'"):
        machine.failure("query", "--server", sql)
    assert "the query failed" in machine.failure("query", "--server", "SELECT nothing FROM protokoll")
    sql = "/* it's */ SELECT ':x 100%' AS a, :x AS b FROM protokoll"
    sql = sql if database.kind == "sqlite" else f"# it's :y\n{sql}"
    assert machine.json("query", "--server", sql, "--param", "x=it's \\") == [{"a": ":x 100%", "b": "it's \\"}]


@only("mariadb")
def test_a_result_that_is_being_read_survives_another_query_and_a_closed_pipe(machine, database):
    sql = "SELECT seq FROM seq_1_to_100000"
    with connected(parse_url(database.url, "login")) as server:
        rows = server.rows(f"{sql} LIMIT 3")
        assert [(row["seq"], server.value("SELECT 7")) for row in rows] == [(1, 7), (2, 7), (3, 7)]
    with machine.start("query", "--server", sql, "--format", "jsonl") as job:
        assert job.stdout.readline() == '{"seq":1}\n'
        job.stdout.close()
        assert job.stderr.read() == ""


def certificate(folder, name, issuer=None):
    """Writes NAME.pem and NAME.key. Without an issuer it is an authority."""
    key, subject = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={name}")
    signer, signer_name = issuer or (key, subject)
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(signer_name, subject, key.public_key(), 1 + bool(issuer), now - day, now + day)
    extension = x509.SubjectAlternativeName([x509.DNSName(name)]) if issuer else x509.BasicConstraints(True, None)
    signed, pem = builder.add_extension(extension, False).sign(signer, hashes.SHA256()), serialization.Encoding.PEM
    (folder / f"{name}.pem").write_bytes(signed.public_bytes(pem))
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / f"{name}.key").write_bytes(private)
    return key, subject


@pytest.mark.parametrize("kind", ["mariadb", "mysql"])
def test_tls_needs_the_right_authority_and_name(kind, home, tmp_path, servers):
    certificate(tmp_path, "localhost", certificate(tmp_path, "right"))
    certificate(tmp_path, "wrong")

    def cipher(url, **settings):
        with connected(server_address(home, ServerSettings(url=url, **settings), {})) as server:
            return server.tuples("SHOW SESSION STATUS LIKE 'Ssl_cipher'")[0][1]

    with running(kind, f"--ssl-cert={tmp_path}/localhost.pem", f"--ssl-key={tmp_path}/localhost.key") as server:
        by_address = Database(server).url
        by_name = by_address.replace("127.0.0.1", "localhost")
        assert cipher(by_name, ca="right.pem")
        assert cipher(by_address, ca="right.pem", tls="verify-ca")
        assert cipher(by_address, tls="unverified")
        assert not cipher(by_name, ca="right.pem", tls="off")
        for url, settings in [
            (by_name, {"ca": "wrong.pem"}),
            (by_name, {"ca": "wrong.pem", "tls": "verify-ca"}),
            (by_name, {"tls": "verify"}),
            (by_address, {"ca": "right.pem"}),
        ]:
            with pytest.raises(Failure, match=r"could not be verified.*`ca`.*tls = "):
                cipher(url, **settings)
    with pytest.raises(Failure, match=r'offers no TLS.*tls = "off"'):
        cipher(Database(servers("mariadb")).url, ca="right.pem")
    with pytest.raises(Failure, match="no certificate"):
        cipher(by_name, ca="right.key")


def test_a_client_certificate_and_statement_logging(machine, tmp_path):
    authority = certificate(tmp_path, "right")
    for name in ("localhost", "web1"):
        certificate(tmp_path, name, authority)
    files = {"cert": "localhost.pem", "key": "localhost.key", "ca": "right.pem"}
    tls = (f"--ssl-{option}={tmp_path}/{name}" for option, name in files.items())
    with running("mariadb", *tls, "--log-bin=log", "--server-id=1", "--binlog-format=STATEMENT") as server:
        database = Database(server)
        assert "set binlog_format to MIXED or ROW" in machine.failure("sync", env={"AUDIT_SERVER_URL": database.url})
        database.sql("SET GLOBAL binlog_format = 'MIXED'")
        database.sql(f"ALTER USER {database.user} REQUIRE X509")
        settings = f'[server]\nurl = "{database.url}"\ntls = "unverified"\n'
        machine.configure(settings)
        assert "refused the login" in machine.failure("sync")
        machine.configure(f'{settings}cert = "{tmp_path}/web1.pem"')
        assert "cannot be used" in machine.failure("sync")
        machine.configure(f'{settings}cert = "{tmp_path}/web1.pem"\nkey = "{tmp_path}/web1.key"')
        machine.audit("sync")


@only("mariadb")
def test_an_ed25519_account_logs_in(database):
    database.sql("INSTALL SONAME 'auth_ed25519'")
    database.sql(f"ALTER USER {database.user} IDENTIFIED VIA ed25519 USING PASSWORD('{database.password}')")
    with connected(parse_url(database.url, "login")) as server:
        assert server.value("SELECT 1") == 1


def test_a_server_that_is_too_old_is_named():
    with (
        running("mariadb", "--version=10.3.39-MariaDB") as server,
        pytest.raises(Failure, match="upgrade it to 10"),
    ):
        connected(parse_url(Database(server).url, "login"))


@only("mariadb", "mysql")
@pytest.mark.parametrize("purpose", ["write", "migrate"])
def test_any_text_and_any_bytes_arrive_as_they_are(purpose, database):
    rng = random.Random(1)
    letters = ["'", "\\", '"', "\0", "%s", ":x", "\n", "\x1a", "é", "😀", "),("]
    rows = [
        (id, "".join(rng.choices(letters, k=id % 9)), bytes(rng.choices(b"'\\\0\xbf\xc3\xe2\xf0a", k=id % 7)), None)
        for id in range(500)
    ]
    with connected(parse_url(database.url, "login"), purpose) as server:
        server.run("CREATE TABLE odd (id INT, letters TEXT, data BLOB, none TEXT) CHARSET utf8mb4")
        server.insert("odd", ("id", "letters", "data", "none"), rows)
        assert server.tuples("SELECT * FROM odd ORDER BY id") == rows


@only("mariadb")
def test_nothing_that_was_prepared_runs_after_a_failure(database):
    done, may_fail = [], threading.Event()

    def fail():
        may_fail.wait()
        raise Failure("undone")

    def prepare_two():
        server.meanwhile(fail)
        server.meanwhile(lambda: done.append("later"))
        may_fail.set()
        server.settle()

    with connected(parse_url(database.url, "login"), "write") as server, pytest.raises(Failure, match="undone"):
        prepare_two()
    assert done == []
