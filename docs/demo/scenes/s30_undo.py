import subprocess

TITLE = "One command takes a prompt back, shell edits included"

SESSION = {"session": "undo-demo"}


def shell(stage, command):
    """These commands really run, in the scratch project."""

    def run():
        subprocess.run(["bash", "-c", command], cwd=stage.project, env=stage.env, check=True)

    stage.call("Bash", {"command": command}, effect=run, **SESSION)


def play(stage):
    stage.write("config/shop.ini", "[shop]\ncurrency = EUR\ntax = 19\n")
    stage.write("notes/prices-2027.md", "Three days of work, never committed.\n")

    stage.prompt("Switch the shop to Swiss francs, and tidy up.", **SESSION)
    shell(stage, "sed -i.bak 's/EUR/CHF/; s/19/8.1/' config/*.ini")
    stage.write_by_tool("config/rates.ini", "CHF = 1.06\n", **SESSION)
    shell(stage, "rm -r notes")
    stage.call("Bash", {"command": "make assets"}, **SESSION)
    stage.stop("The shop charges francs now, and I removed some old notes.", **SESSION)

    stage.narrate("The assistant edited through sed, and deleted notes that were in no commit.")
    stage.show("history", "config/shop.ini")
    stage.show("diff", "config/shop.ini")
    stage.show("undo", "--yes")
    assert (stage.project / "notes/prices-2027.md").exists()
