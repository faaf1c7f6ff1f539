TITLE = "The journal is shipped, and can be proved"


def play(stage):
    stage.narrate("Here the server is a SQLite file; in earnest it is MariaDB or MySQL.")
    stage.show("sync")
    stage.show("verify")
    stage.show("doctor")
