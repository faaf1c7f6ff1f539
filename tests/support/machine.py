"""A user's machine in a scratch folder: the installed `audit` command, and the hooks that it registers.

A command that is sent to a hook is data. Nothing here ever runs it.
"""

import itertools
import json
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from audit.hook import control
from audit.system.home import Home
from tests.support.waiting import eventually

AUDIT = Path(sys.executable).with_name("audit")

_FOLD_SECONDS = 10
_DUE_FOLD = "SELECT seq FROM fold WHERE version != '' AND (SELECT MAX(seq) FROM events) - seq BETWEEN 1 AND 32"


class Reply:
    """What the client makes of a hook's output."""

    def __init__(self, done, seconds):
        assert (done.returncode, done.stderr) == (0, b""), done
        self.seconds, self.body = seconds, json.loads(done.stdout or "{}")
        specific = self.body.get("hookSpecificOutput", {})
        self.decision = "deny" if self.body.get("decision") == "block" else specific.get("permissionDecision", "pass")
        texts = self.body.get("reason"), specific.get("permissionDecisionReason"), specific.get("additionalContext")
        self.to_assistant = "\n".join(filter(None, texts))
        self.to_user = self.body.get("systemMessage", "")
        self.new_input = specific.get("updatedInput")

    def __repr__(self):
        return f"Reply({self.body})"


class Machine:
    is_unhurried = False  # then a hook returns only once its event is folded, which benchmarks do not wait for

    def __init__(self, root, command=AUDIT):
        self.root, self.command = Path(root).resolve(), command
        self.user_home, self.data = self.root / "home", self.root / "audit"
        self.claude, self.project = self.user_home / ".claude", self.user_home / "shop"
        self.settings, self.journal = self.claude / "settings.json", self.data / "journal.db"
        self.transcripts = self.claude / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(self.project))
        self.home = Home(self.data, self.data)
        for folder in (self.claude, self.project):
            folder.mkdir(parents=True)
        self.env = {
            "PATH": "/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "HOME": str(self.user_home),
            "CLAUDE_CONFIG_DIR": str(self.claude),
            "CLAUDE_PROJECT_DIR": str(self.project),
            "AUDIT_HOME": str(self.data),
        }
        self._ids = itertools.count(1)
        self._stuck_fold = None

    def install(self):
        self.audit("install", "--no-import")
        return self

    def close(self):
        control.stop(self.home)

    def configure(self, text):
        self.data.mkdir(0o700, exist_ok=True)
        self.home.config_file.write_bytes(text if isinstance(text, bytes) else text.encode())

    def write(self, name, content):
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def start(self, *arguments, env=None, **options):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        argv, env = [self.command, *map(str, arguments)], self.env | (env or {})
        return subprocess.Popen(argv, env=env, cwd=self.project, text=True, **streams | options)

    def audit(self, *arguments, code=0, stdin="", **options):
        with self.start(*arguments, **options) as process:
            out, err = process.communicate(stdin)
        assert "Traceback" not in err, err
        assert "this is a bug" not in err, self.home.error_log.read_text()
        assert code in (None, process.returncode), f"exit {process.returncode}: {out[-2000:]}{err[-2000:]}"
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def failure(self, *arguments, **options):
        """All that a command prints before it exits with 1."""
        done = self.audit(*arguments, code=1, **options)
        return done.stdout + done.stderr

    def json(self, *arguments, **options):
        return json.loads(self.audit(*arguments, "--format", "json", **options).stdout)

    def sql(self, query, *parameters):
        """Straight from the file, as any SQLite client reads it."""
        self._await_fold()
        with self._reading() as db:
            db.row_factory = sqlite3.Row
            return [dict(row) for row in db.execute(query, parameters)]

    def _reading(self):
        return closing(sqlite3.connect(f"{self.journal.as_uri()}?mode=ro", uri=True))

    def _await_fold(self):
        """The worker folds an event just after it has answered. Some tests leave the fold behind for good."""
        with suppress(sqlite3.Error), self._reading() as db:

            def due():
                return db.execute(_DUE_FOLD).fetchall()

            if not eventually(lambda: due() in ([], self._stuck_fold), _FOLD_SECONDS, pause=0.002):
                self._stuck_fold = due()

    def after_answer(self):
        """A rule waits only a moment for the journal, and on a slow disk the last hook's fold holds it for longer."""
        if self.is_unhurried:
            self._await_fold()

    def rows(self):
        return self.sql("SELECT * FROM protokoll ORDER BY id")

    def statuses(self):
        return [row["status"] for row in self.rows()]

    def events(self):
        return self.json("export")

    def stored_bytes(self):
        """A WAL is read before its database, to which a checkpoint may move it meanwhile."""
        found = []
        for path in sorted(filter(Path.is_file, self.data.rglob("*")), reverse=True):
            with suppress(FileNotFoundError):
                found.append(path.read_bytes())
        return b"".join(found)

    def hook_argv(self, event):
        handler = json.loads(self.settings.read_text())["hooks"][event][-1]["hooks"][0]
        return [handler["command"], *handler["args"]]

    def send(self, event, data):
        argv, started = self.hook_argv(event), time.perf_counter()
        done = subprocess.run(argv, input=data, capture_output=True, env=self.env, cwd=self.project, timeout=120)
        reply = Reply(done, time.perf_counter() - started)
        self.after_answer()
        return reply

    def payload(self, event, session="s1", **fields):
        transcript = str(self.transcripts / f"{session}.jsonl")
        common = {"session_id": session, "transcript_path": transcript, "cwd": str(self.project)}
        return common | {"hook_event_name": event} | fields

    def hook(self, event, **fields):
        return self.send(event, json.dumps(self.payload(event, **fields)).encode())

    def worker(self):
        """The pid of a worker that is ready to serve."""
        for _ in range(2):
            self.hook("SessionStart", session="warm-up", source="startup")
        return control.worker_pid(self.home)

    def prompt(self, text, **fields):
        return self.hook("UserPromptSubmit", prompt=text, **fields)

    def stop(self, text="Done.", again=False, **fields):
        return self.hook("Stop", last_assistant_message=text, stop_hook_active=again, **fields)

    def new_id(self):
        return f"toolu_{next(self._ids):05}"

    def before(self, tool, given, id=None, **fields):
        return self.hook("PreToolUse", tool_name=tool, tool_input=given, tool_use_id=id or self.new_id(), **fields)

    def after(self, tool, given, id, response="ok", error=None, ms=5, **fields):
        event, outcome = (
            ("PostToolUseFailure", {"error": error}) if error else ("PostToolUse", {"tool_response": response})
        )
        return self.hook(event, tool_name=tool, tool_input=given, tool_use_id=id, duration_ms=ms, **outcome, **fields)

    def bash(self, command, **fields):
        """Only the hook before a shell command."""
        return self.before("Bash", {"command": command}, **fields)

    def call(self, tool, given, response="ok", error=None, ms=5, effect=None, **fields):
        """A whole call that passes; `effect` stands for the tool's work. Returns the reply to its end."""
        id = self.new_id()
        reply = self.before(tool, given, id, **fields)
        assert reply.decision == "pass", reply
        if effect:
            effect()
        return self.after(tool, given, id, response, error, ms, **fields)

    def write_by_tool(self, name, content, **fields):
        given = {"file_path": str(self.project / name), "content": content}
        return self.call("Write", given, effect=lambda: self.write(name, content), **fields)
