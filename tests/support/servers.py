"""Throw-away database servers with default settings, and fresh databases on them."""

import itertools
import re
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pymysql
import pytest

from tests.support.tools import MARIADB_PLUGINS, MYSQLD, program

_NUMBERS = itertools.count(1)


class Server:
    """MariaDB or MySQL on a loopback port."""

    def __init__(self, kind, folder, *options, user="root"):
        self.kind, self.socket = kind, str(Path(folder, "socket"))
        place = ["--no-defaults", f"--datadir={folder}/data", f"--tmpdir={folder}", f"--user={user}"]
        if kind == "mariadb":
            plugins = [f"--plugin-dir={MARIADB_PLUGINS}"] if MARIADB_PLUGINS.exists() else []
            daemon = [program("mariadbd"), *place, *plugins]
            setup = [program("mariadb-install-db"), *place, "--auth-root-authentication-method=normal", "--force"]
            setup.append("--skip-test-db")
        else:
            daemon = [program(MYSQLD), *place, "--mysqlx=OFF"]
            setup = [*daemon, "--initialize-insecure"]
        subprocess.run(setup, check=True, capture_output=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._argv = [*daemon, f"--socket={self.socket}", "--bind-address=127.0.0.1", f"--port={self.port}", *options]
        self.start()

    def start(self):
        self._process = subprocess.Popen(self._argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while self._process.poll() is None:
            with suppress(pymysql.OperationalError):
                return self.connect().close()
            time.sleep(0.05)
        raise RuntimeError(f"{self.kind} ended while starting")

    def kill(self):
        self._process.kill()
        self._process.wait()

    @contextmanager
    def frozen(self):
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def connect(self, database=None):
        options = {"autocommit": True, "ssl_disabled": True, "cursorclass": pymysql.cursors.DictCursor}
        return pymysql.connect(unix_socket=self.socket, user="root", database=database, **options)


@contextmanager
def running(kind, *options):
    with tempfile.TemporaryDirectory() as folder:
        server = Server(kind, folder, *options)
        try:
            yield server
        finally:
            server.kill()


class Database:
    """An empty database, and an account with just the rights that the manual names for the first sync."""

    password = "correct-h0rse-battery"

    def __init__(self, server):
        self.server, self.kind, self.name = server, server.kind, f"audit{next(_NUMBERS)}"
        with server.connect() as connection:
            connection.query(f"CREATE DATABASE {self.name}")
        self.url = self.account("SELECT, INSERT, UPDATE, CREATE, ALTER, INDEX")
        self.user = urlsplit(self.url).username

    def account(self, rights):
        """The URL of a new account."""
        user = f"user{next(_NUMBERS)}"
        self.sql(f"CREATE USER {user} IDENTIFIED BY '{self.password}'")
        self.sql(f"GRANT {rights} ON {self.name}.* TO {user}")
        return f"mysql://{user}:{self.password}@127.0.0.1:{self.server.port}/{self.name}"

    def administrator(self):
        """The URL of an account with the rights that the manual names for enrolling."""
        url = self.account("ALL")
        user = urlsplit(url).username
        self.sql(f"GRANT GRANT OPTION ON {self.name}.* TO {user}")
        self.sql(f"GRANT CREATE USER ON *.* TO {user}")
        return url

    def sql(self, query, *parameters):
        with self.server.connect(self.name) as connection, connection.cursor() as cursor:
            cursor.execute(query, parameters or None)
            return list(cursor.fetchall())


class SqliteDatabase:
    kind = "sqlite"

    def __init__(self, path):
        self.path, self.url = path, f"sqlite:///{path}"

    def sql(self, query, *parameters):
        with closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            return [dict(row) for row in db.execute(query.replace("%s", "?"), parameters)]


def only(*kinds):
    """Narrows the fixture `database` for a test whose subject does not depend on the others."""
    return pytest.mark.parametrize("database", kinds, indirect=True)


def enroll(administrator, name, *options):
    return administrator.audit("server", "enroll", name, *options).stdout.strip()


def echo(machine, *words):
    for word in words:
        machine.call("Bash", {"command": f"echo {word}"})


def echoed(database):
    """The words of the rows that `echo` made, in the server's order."""
    rows = database.sql("SELECT request FROM protokoll WHERE tool_name IS NOT NULL ORDER BY id")
    return [re.search(r"echo (\w+)", row["request"] or "echo erased")[1] for row in rows]


def all_text(database):
    tables = ("audit_events", "audit_contents", "protokoll", "file_backup_history", "token_usage")
    return str([database.sql(f"SELECT * FROM {table}") for table in tables])


@contextmanager
def rolled_back(machine):
    """Afterwards the journal is as it was before, as if it had come back from a backup."""
    machine.close()
    with closing(sqlite3.connect(machine.journal)) as db, closing(sqlite3.connect(machine.root / "backup.db")) as copy:
        db.backup(copy)
    yield
    machine.close()
    for leftover in machine.data.glob("journal.db-*"):
        leftover.unlink()
    (machine.root / "backup.db").replace(machine.journal)
