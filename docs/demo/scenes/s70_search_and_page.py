import shutil
from pathlib import Path

TITLE = "Anything can be found again, and shown as a page"

KEPT = Path(__file__).parents[3] / "demo-report.html"


def play(stage):
    stage.narrate("Which call was it that mentioned the socket?")
    stage.show("search", "FPM.SOCK")
    page = stage.root / "report.html"
    stage.show("report", "--html", page)
    shutil.move(page, KEPT)
    stage.narrate(f"The page has charts, tables and the timelines of these sessions. Open it: {KEPT.as_uri()}")
