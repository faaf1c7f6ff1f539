import sqlite3
from contextlib import closing

TITLE = "The journal is shipped, and can be proved"


def on_the_server(stage, sql):
    with closing(sqlite3.connect(stage.root / "server.db", isolation_level=None)) as server:
        server.execute(sql)


def play(stage):
    stage.call("Bash", {"command": "ssh pve1 qm list"})
    stage.call("Bash", {"command": "echo the door code is 4711"})
    stage.narrate("Here the server is a SQLite file; in earnest it is MariaDB or MySQL. Sync is silent, for cron.")
    stage.show("sync")
    stage.show("server", "status")
    stage.narrate("Who ran what on pve1, from any machine?")
    stage.show("log", "--server", "--target", "pve1", "--limit", 3)

    stage.narrate("A secret that redaction could not know is erased everywhere, and the chain still holds.")
    stage.show("forget", stage.rows()[-1]["id"], "--yes")
    stage.show("sync")
    stage.show("verify", "--server", "--all")

    stage.narrate("Someone changes a row on the server.")
    on_the_server(stage, "UPDATE protokoll SET request = REPLACE(request, 'qm list', 'qm  list')")
    stage.show("verify", "--server", code=1)
    on_the_server(stage, "UPDATE protokoll SET request = REPLACE(request, 'qm  list', 'qm list')")
    stage.show("doctor")
