"""Redaction's speed on real text, and that it stays linear on text made to slow it down."""

import time

from audit.redact.redactor import Redactor
from benchmarks.bench_hook import real_text
from benchmarks.timing import show

# Each is repeated: openings that never close, and anchors with nothing behind them.
HOSTILE = [
    *"""key password= password=" password=\\" password=' password:[ password:{ password:( password=` password>
    <password> password:- token=a( a://b: ://a eyJ eyJaaaaaaaaa sk- ghp_ $1$ :5432: :*: @tcp( PDO( login(" @pve!
    full-tokenid passwd| "kind":"Secret" hooks.slack.com/ IBAAKC cookie:a= password=& password=$A/ key=aaaaaaaaaaaaaaaa/
    auth_x=a/ token=a.b()+ password:$A/ key:a,""".split(),
    *("mysql ", "mysql -p", 'mysql "', "curl -u ", 'curl -u "a:', "curl -b a=; ", "htpasswd -a ", "sshpass -e "),
    *(
        "pw ",
        "password ",
        "password: a ",
        "password is ",
        "password for a ",
        'password: """',
        "password: |\n ",
        "token:\n- ",
    ),
    *("echo a | sudo -S ", "identified by '", "kind: Secret\ndata:\n ", "-----BEGIN " + "PRIVATE KEY-----\n"),
    *("redis-cli auth ", "openssl passwd -a ", "sqlplus -a ", "add_user -a ", "<password>a ", "password: a\n"),
    *(
        "a,password\n",
        "pass,a\nb,Xy7kqpw\n",
        "(pass) values ",
        "(pass) values ('",
        "token a:\n",
        "\x1b[mpass=",
        " -u a",
    ),
    "key: |\n aaaaaaaaaaaaaaaa\n ",
    *(
        "password=&quot;",
        "password:\\\\",
        "net user a ",
        "use a as password",
        "cat <<a\npassword=a b\n",
        " on >",
        "]:587 ",
        "echo a)|passwd ",
    ),
]


def cpu_seconds(redactor, text):
    def once():
        started = time.process_time()
        redactor.text(f"{started}\n{text}")  # it remembers the last texts
        return time.process_time() - started

    return min(once() for _ in range(3))


def run(_machine):
    redactor = Redactor()
    show("1 MB of source code", cpu_seconds(redactor, real_text(1_000_000)) * 1e3, "ms", at_most=20)
    runs = {unit: [cpu_seconds(redactor, unit * (size // len(unit))) for size in (25_000, 100_000)] for unit in HOSTILE}
    steepest = max(runs, key=lambda unit: runs[unit][1] / runs[unit][0])
    growth = runs[steepest][1] / runs[steepest][0]
    show("four times the hostile text, at worst", growth, "x", at_most=8, note=repr(steepest))
    slowest = max(runs, key=lambda unit: runs[unit][1])
    show("100 KB of hostile text, at worst", runs[slowest][1] * 1e3, "ms", note=repr(slowest))
