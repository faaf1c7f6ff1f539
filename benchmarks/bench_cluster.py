"""Enrolled machines ship to the three nodes of a Galera cluster, one of which is killed meanwhile."""

import os
import random
import shutil
import socket
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks.timing import show
from tests.support.machine import Machine
from tests.support.outages import add_calls
from tests.support.servers import Database, Server, enroll
from tests.support.waiting import eventually

NODES, MACHINES, ROUNDS, CALLS = 3, 6, 3, 300
USER = "nobody"  # if root starts them: the rsync that fills a new node would not stay root
PROVIDER = "/usr/lib/galera/libgalera_smm.so"


def run(administrator):
    with ExitStack() as stack:
        nodes = cluster(stack)
        database = Database(nodes[0])
        administrator.env["AUDIT_SERVER_URL"] = database.administrator()
        machines = [stack.enter_context(closing(Machine(administrator.root / f"m{at}"))) for at in range(MACHINES)]
        urls = {machine.install(): enroll(administrator, f"m{at}") for at, machine in enumerate(machines)}
        interrupted = 0
        for round in range(ROUNDS):
            for at, machine in enumerate(machines):
                port = nodes[at % len(nodes)].port
                machine.env["AUDIT_SERVER_URL"] = urls[machine].replace(f":{nodes[0].port}/", f":{port}/")
                machine.project = administrator.project
                machine.write_by_tool("same.txt", f"{round} from {at}")
                add_calls(machine, CALLS, random.Random(round * MACHINES + at))
            jobs = [machine.start("sync") for machine in machines]
            if round == 1:
                kill_while_writing(nodes.pop(), jobs)
            errors = [job.communicate()[1] for job in jobs]
            assert all(error.count("\n") <= 1 and "bug" not in error for error in errors), errors
            assert round == 1 or not any(errors), errors
            interrupted += sum(map(bool, errors))
        for machine in machines:
            machine.audit("verify", "--server")
        administrator.audit("verify", "--server", "--all")
        (rows,) = database.sql("SELECT COUNT(*) AS n FROM protokoll")
        versions = [row["version"] for row in database.sql("SELECT version FROM file_backup_history ORDER BY 1")]
        assert rows["n"] == sum(len(machine.rows()) for machine in machines)
        assert versions == list(range(1, len(versions) + 1))
        note = f"{len(versions)} versions of one path; {interrupted} syncs were cut off"
        show("rows on the cluster, none lost or doubled", rows["n"], "rows", note=note)


def cluster(stack):
    ports, nodes = [free_port() for _ in range(NODES)], []
    for port in ports:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        if not os.geteuid():
            shutil.chown(folder, USER)
        others = ",".join(f"127.0.0.1:{other}" for other in ports[: len(nodes)])
        provider = f"gmcast.listen_addr=tcp://127.0.0.1:{port};ist.recv_addr=127.0.0.1:{free_port()};gcache.size=32M"
        options = [
            *("--wsrep-on=ON", f"--wsrep-provider={PROVIDER}", f"--wsrep-cluster-address=gcomm://{others}"),
            *(f"--wsrep-provider-options={provider}", f"--wsrep-node-address=127.0.0.1:{port}"),
            f"--log-error={folder}/error.log",
            *("--wsrep-sst-method=rsync", f"--wsrep-sst-receive-address=127.0.0.1:{free_port()}"),
            *("--binlog-format=ROW", "--innodb-autoinc-lock-mode=2"),
        ]
        nodes.append(Server("mariadb", folder, *options, user="root" if os.geteuid() else USER))
        stack.callback(nodes[-1].kill)
        assert eventually(lambda: all(map(is_synced, nodes))), Path(folder, "error.log").read_text()[-3000:]
    return nodes


def is_synced(node):
    with node.connect() as connection, connection.cursor() as cursor:
        cursor.execute("SHOW STATUS LIKE 'wsrep_local_state_comment'")
        return cursor.fetchone()["Value"] == "Synced"


def kill_while_writing(node, jobs):
    with node.connect() as watcher, watcher.cursor() as cursor:
        sql = "SELECT 1 FROM information_schema.processlist WHERE info LIKE 'INSERT INTO audit_add%'"
        while any(job.poll() is None for job in jobs) and not cursor.execute(sql):
            time.sleep(0.005)
    node.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]
