"""`python -m docs.demo.sample_pages` serves the pages of an invented month, as in docs/images/."""

import json
import random
import tempfile
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from time import sleep

from tests.support.machine import Machine

NGINX_LOG = "connect() to unix:/run/php/php8.1-fpm.sock failed (2: No such file or directory)"
SITE = "server {\n    location ~ \\.php$ {\n        fastcgi_pass unix:/run/php/php%s-fpm.sock;\n    }\n}\n"
PROJECTS = ("/srv/shop", "/srv/billing", "/etc/ansible")
MODELS = ("claude-sonnet-4-5", "claude-sonnet-4-5", "claude-opus-4-5", "claude-haiku-4-5")
PROMPTS = (
    "Renew the certificates on web2.",
    "Why is the nightly backup so slow?",
    "Upgrade the shop to PHP 8.3.",
    "Guest 104 is out of disk space. Find out what fills it.",
    "Add an index for the slow invoice query, and test it on staging first.",
    "Rotate the deploy key on all web servers.",
    "The cart test fails one time in ten. Find the race.",
)
TOOLS = [  # name, input, typical milliseconds
    *[("Bash", {"command": "make test"}, 1500)] * 4,
    ("Bash", {"command": "ssh pve1 pct exec 104 -- df -h"}, 900),
    ("Bash", {"command": "ssh web2 systemctl status nginx"}, 400),
    *[("Read", {"file_path": "/srv/shop/composer.json"}, 60)] * 3,
    ("Edit", {"file_path": "/srv/shop/src/Cart.php", "old_string": "$ttl = 30;", "new_string": "$ttl = 300;"}, 150),
    ("Grep", {"pattern": "timeout", "path": "src", "glob": "*.php"}, 300),
    ("WebFetch", {"url": "https://example.org/manual"}, 1600),
    ("WebSearch", {"query": "php-fpm slow log"}, 2400),
]
chance, ids = random.Random(7), count()


def transcript(session, time):
    project, model = chance.choice(PROJECTS), chance.choice(MODELS)

    def line(type, content, **message):
        common = {"sessionId": session, "uuid": f"u{next(ids)}", "timestamp": time.isoformat(), "cwd": project}
        return json.dumps({"type": type, **common, "message": {"role": type, "content": content, **message}}) + "\n"

    def response(content, stop_reason):
        ranges = {"input": 6000, "output": 5000, "cache_creation_input": 14_000, "cache_read_input": 90_000}
        usage = {f"{name}_tokens": chance.randrange(most) for name, most in ranges.items()}
        return line("assistant", [content], id=f"msg_{next(ids)}", model=model, usage=usage, stop_reason=stop_reason)

    yield line("user", chance.choice(PROMPTS))
    for tool, given, ms in chance.choices(TOOLS, k=chance.randrange(15, 70)):
        id = f"toolu_{next(ids)}"
        yield response({"type": "tool_use", "id": id, "name": tool, "input": given}, "tool_use")
        time += timedelta(milliseconds=ms * chance.lognormvariate(0, 0.6))
        has_failed = tool == "Bash" and chance.random() < 0.15
        result = "Exit code 2" if has_failed else "ok"
        yield line("user", [{"type": "tool_result", "tool_use_id": id, "content": result, "is_error": has_failed}])
        time += timedelta(seconds=9)
    yield response({"type": "text", "text": "Done."}, "end_turn")


def history(machine):
    machine.transcripts.mkdir(parents=True)
    for days in range(29):
        day = datetime.now(UTC) - timedelta(days)
        for hour in range(chance.randrange(2, 6) if day.weekday() < 5 or not days else chance.randrange(2)):
            session = f"{chance.getrandbits(64):016x}"
            lines = transcript(session, day - timedelta(hours=2 * hour + 1, minutes=chance.randrange(60)))
            (machine.transcripts / f"{session}.jsonl").write_text("".join(lines))
    machine.audit("import")


def today(machine):
    machine.write("deploy/shop.conf", SITE % "8.1")
    machine.prompt("The shop answers with 502 since last night's upgrade. Find out why, and fix it.")
    machine.call("Bash", {"command": "ssh web1 'tail -n 20 /var/log/nginx/error.log'"}, NGINX_LOG, ms=270)
    machine.write_by_tool("deploy/shop.conf", SITE % "8.2")
    machine.bash("ssh web1 'rm -rf /etc'")
    reload = {"command": "ssh web1 systemctl reload nginx"}
    machine.before("Bash", reload, "reload")
    machine.hook("PermissionRequest", tool_name="Bash", tool_input=reload)
    sleep(4)
    machine.after("Bash", reload, "reload", ms=310)
    machine.call("Bash", {"command": "ssh db1 mysql -ushop -pK7wq2Lx9 shop -e \"'SELECT 1'\""}, ms=240)
    machine.stop("nginx still pointed at the socket of PHP 8.1. The shop is back.")
    machine.prompt("Do the same on web2.")
    machine.bash("ssh web2 grep -rn php8.1 /etc/nginx")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="sample-") as folder, closing(Machine(folder).install()) as machine:
        history(machine)
        today(machine)
        with suppress(KeyboardInterrupt):
            machine.start("ui", "--no-open", stdout=None, stderr=None).wait()
