from datetime import UTC, datetime

from tests.support.transcripts import OPUS, Transcript, make_history, usage

TITLE = "Months of history on the first day, with real tokens and cost"


def play(stage):
    make_history(stage.claude, 60, days=45, chars=200)
    stage.narrate("Claude Code has kept transcripts of the weeks before the install.")
    stage.show("import")
    stage.show("report")
    stage.show("report", "--by", "model")

    settings = stage.home.config_file.read_text() if stage.home.config_file.exists() else ""
    stage.configure(f"{settings}\n[budget]\nsession_usd = 5\n")
    Transcript(stage.claude, "migration", stage.project, datetime.now(UTC), OPUS).respond(usage(900, 230_000)).save()
    stage.audit("import")
    reply = stage.bash("make migrate", session="migration")
    stage.narrate(f"With `[budget] session_usd = 5`, a costly session has to {reply.decision}:\n{reply.to_assistant}")
    stage.configure(settings)
