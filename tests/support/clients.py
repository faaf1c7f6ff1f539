"""The real clients, each against a scripted model in a network namespace that has only its loopback.

They really run the commands of a script, so its whole effect must lie in the machine's scratch folder.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path
from typing import NamedTuple

from tests.support import scripted_models

ROOT = Path(__file__).parents[2]
PROGRAMS = ROOT / ".tools/clients/node_modules/.bin"
PROMPT = "Tidy up"
GEMINIS_OWN = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": False}}

_SET_FLAGS, _UP = 0x8914, 1


class Session(NamedTuple):
    output: str  # what the user sees
    heard: str  # the model's last request, and so all that it was told
    usage: dict
    steps_left: int


class Claude:
    api = scripted_models.messages

    @staticmethod
    def launch(url):
        options = ["-p", PROMPT, "--allowedTools", "Bash,Edit,Write"]
        offline = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        return options, {"ANTHROPIC_API_KEY": "none", "ANTHROPIC_BASE_URL": url, **offline}

    @staticmethod
    def shell(command):
        return "Bash", {"command": command}

    @staticmethod
    def create(path, text):
        return "Write", {"file_path": str(path), "content": text}


class Codex:
    api = scripted_models.responses

    @staticmethod
    def launch(url):
        provider = f'{{name="script", base_url="{url}/v1", wire_api="responses", request_max_retries=0}}'
        settings = [f"model_providers.script={provider}", "model_provider=script", "allow_login_shell=false"]
        settings += ["analytics.enabled=false", "features.plugins=false"]
        options = ["exec", "--skip-git-repo-check", "--model", "gpt-5.5", "--sandbox", "danger-full-access"]
        return [*options, *(f"--config={each}" for each in settings), PROMPT], {}

    @staticmethod
    def shell(command, folder=None):
        return "exec_command", {"cmd": command} | ({"workdir": folder} if folder else {})

    @staticmethod
    def patch(*lines):
        return "apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch\n"])

    @staticmethod
    def create(path, text):
        return Codex.patch(f"*** Add File: {path}", *(f"+{line}" for line in text.splitlines()))

    @staticmethod
    def edit(path, old, new):
        return Codex.patch(f"*** Update File: {path}", "@@", f"-{old}", f"+{new}")


class Gemini:
    api = scripted_models.generate_content

    @staticmethod
    def launch(url):
        env = {"GEMINI_API_KEY": "none", "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_CLI_TRUST_WORKSPACE": "true"}
        return ["-p", PROMPT, "--approval-mode", "yolo", "--model", "gemini-2.5-pro"], env

    @staticmethod
    def shell(command, folder=None):
        return "run_shell_command", {"command": command} | ({"dir_path": folder} if folder else {})

    @staticmethod
    def create(path, text):
        return "write_file", {"file_path": str(path), "content": text}

    @staticmethod
    def edit(path, old, new):
        return "replace", {"file_path": str(path), "instruction": "Change it.", "old_string": old, "new_string": new}


class Copilot:
    api = scripted_models.chat_completions

    @staticmethod
    def launch(url):
        env = {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_MODEL": "gpt-4.1"}
        unpacked = {"COPILOT_PKG_CACHE_HOME": str(ROOT / ".tools/clients/copilot-cache")}
        return ["-p", PROMPT, "--allow-all-tools", "--allow-all-paths", "--trust-folder"], env | unpacked

    @staticmethod
    def shell(command, folder=None):
        return "bash", {"command": f"cd {folder} && {command}" if folder else command, "description": "Run it"}

    @staticmethod
    def create(path, text):
        return "create", {"path": str(path), "file_text": text}

    @staticmethod
    def edit(path, old, new):
        return "edit", {"path": str(path), "old_str": old, "new_str": new}


CLIENTS = {"claude": Claude, "codex": Codex, "gemini": Gemini, "copilot": Copilot}


def run(machine, name, *steps, options=()):
    from tests.support.tools import program

    folders = [str(machine.root / "bin"), os.path.dirname(program("node")), machine.env["PATH"]]
    env = {"TMPDIR": str(machine.root)} | machine.env | {"PATH": os.pathsep.join(folders), "SHELL": "/bin/bash"}
    env |= {"CODEX_HOME": str(machine.user_home / ".codex"), "COPILOT_HOME": str(machine.user_home / ".copilot")}
    env |= {"GEMINI_CLI_HOME": str(machine.user_home)}
    del env["CLAUDE_PROJECT_DIR"]
    job = [name, program(str(PROGRAMS / name)), steps, options, env, str(machine.project)]
    argv = [program("unshare"), "-n" if os.geteuid() == 0 else "-rn", sys.executable, "-m", __name__]
    done = subprocess.run(argv, input=json.dumps(job), capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    return Session(*json.loads(done.stdout))


def _inside(name, program, steps, more_options, env, project, user=None):
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    model = scripted_models.Model(CLIENTS[name].api, steps)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    options, own_env = CLIENTS[name].launch(f"http://127.0.0.1:{model.server_port}")
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    argv = [program, *options, *more_options]
    account = {"user": user, "group": user, "extra_groups": []} if user else {}
    done = subprocess.run(argv, env=own_env | env, cwd=project, text=True, timeout=180, **streams, **account)
    assert done.returncode == 0, done.stdout
    return Session(done.stdout, model.last_request, model.usage, len(model.steps))


if __name__ == "__main__":
    print(json.dumps(_inside(*json.load(sys.stdin))))
