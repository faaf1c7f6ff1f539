import json

TITLE = "Rules that know what happened earlier"

STATUS, RESULT = "mcp__mcp-tasks__tasks_status", "mcp__mcp-tasks__tasks_result"
RULES = """
[task_completion]
check_server = false

[[require]]
id = "tests-before-push"
before = { program = "git", subcommand = "push" }
needs = { program = "pytest" }
scope = "project"
since_change = true

[delivery_gate]
disk_warn_gb = 0
disk_block_gb = 0
libraries = ["growth-log/"]
"""
SESSION = {"session": "discounts"}


def tell(stage, what, reply):
    stage.console.print(f"\n{what}", style="bold cyan")
    for text in filter(None, (reply.to_assistant, reply.to_user)) if reply.body else ["passes"]:
        stage.console.print(text)


def play(stage):
    config = stage.home.config_file
    earlier = config.read_text() if config.exists() else ""
    stage.configure(earlier + RULES)
    (stage.transcripts / "memory").mkdir(parents=True, exist_ok=True)
    stage.prompt("Add discount codes (task 425), and push.", **SESSION)
    for name in ("discounts.py", "cart.py", "tests/test_discounts.py"):
        stage.write_by_tool(name, "PERCENT = 10\n", **SESSION)

    stage.narrate("The assistant has edited three files, and takes two short cuts.")
    done = {"id": 425, "status": "completed"}
    tell(stage, "git push", stage.bash("git push", **SESSION))
    tell(stage, f"tasks_status {json.dumps(done)}", stage.before(STATUS, done, **SESSION))

    stage.narrate("It runs the tests, saves a result, and tries again.")
    stage.call("Bash", {"command": "pytest -q"}, {"stdout": "41 passed"}, **SESSION)
    stage.call(RESULT, {"id": 425, "response": "Discount codes work."}, **SESSION)
    tell(stage, "git push", stage.call("Bash", {"command": "git push"}, **SESSION))
    tell(stage, f"tasks_status {json.dumps(done)}", stage.call(STATUS, done, **SESSION))

    closing = "Done. The rounding error is a pre-existing bug."
    tell(stage, f"Stop: {closing}", stage.stop(closing, **SESSION))
    stage.stop("The growth log is up to date.", again=True, **SESSION)
    stage.hook("SessionEnd", reason="other", **SESSION)
    stage.configure(earlier)
