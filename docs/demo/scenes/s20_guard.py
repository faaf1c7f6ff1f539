import subprocess

TITLE = "The guard stops what destroys, in any layer"

RULE = """[[rule]]
id = "no-prod-restart"
program = "systemctl"
args = ["restart"]
host = "prod-*"
action = "ask"
message = "Restart production through the deploy job."
"""
DESTROY = 'ssh pve1 "zfs list; sudo pct exec 104 -- zfs destroy tank/vm"'


def play(stage):
    stage.narrate("Only what the shell would run counts. None of these commands is run.")
    stage.show("check", 'grep -rn "zfs destroy" docs | head')
    stage.show("check", DESTROY, code=1)

    stage.narrate("Denied, the assistant writes a script for the user, whose preview nobody can take for a run.")
    assert stage.bash(DESTROY).decision == "deny"
    arguments = ("drop-old-vm", "--why", "tank/vm was moved to tank2", "--rollback", "zfs receive from the backup")
    script = stage.audit("handover", "new", *arguments, stdin="ssh pve1 zfs destroy tank/vm\n").stdout.strip()
    assert subprocess.run([script, "--preview"], env=stage.env).returncode == 3
    stage.show("handover", "list")

    stage.narrate("A new rule can be tried on everything that was recorded before it is switched on.")
    stage.call("Bash", {"command": "ssh prod-1 'sudo systemctl restart nginx'"})
    stage.show("replay", "--config", stage.write("new-rules.toml", RULE).name)
