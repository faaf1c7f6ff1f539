import shutil
import subprocess
from contextlib import closing

from tests.support.sshd import ON, Host

TITLE = "The same over ssh, with nothing installed on the other side"

SESSION = {"session": "remote-demo"}


def play(stage):
    if not (shutil.which("ssh") and shutil.which("sshd", path="/usr/sbin:/usr/bin")):
        stage.narrate("This scene needs ssh and sshd.")
        return
    path, settings = stage.env["PATH"], stage.home.config_file.read_text() if stage.home.config_file.exists() else ""
    with closing(Host(stage.root / "web1")) as host:
        host.serve(stage).configure(f"{settings}\n{ON}")
        edit_and_undo(stage, host)
    stage.env["PATH"] = path
    stage.configure(settings)


def edit_and_undo(stage, host):
    """The command really runs, behind an sshd of the demo's own and in its scratch folder."""
    file = host.write("nginx.conf", "worker_processes 4;\nkeepalive_timeout 65;\n")
    command = "ssh web1 \"sed -i 's/65/5/' nginx.conf\""

    def run():
        subprocess.run(["bash", "-c", command], cwd=stage.project, env=stage.env, check=True)

    stage.prompt("Shorten the keep-alive on web1.", **SESSION)
    stage.call("Bash", {"command": command}, effect=run, **SESSION)
    stage.narrate(f'With hosts = ["web*"] under [remote], the assistant ran: {command}')
    stage.show("history", f"web1:{file}")
    stage.show("diff", f"web1:{file}")
    stage.show("undo", "--yes")
    assert "65" in file.read_text()
