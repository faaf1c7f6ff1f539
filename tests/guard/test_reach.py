"""What a command starts is read. No command in this file is ever run."""

import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.app.self_test import verdict_on
from audit.files.mirror import trees
from audit.shell.reader import read

MAKEFILE = """\
include hosts.mk
POOL ?= pool
define on_nas
ssh $(NAS) $(1)
endef
.PHONY: all
all: build
build: ; cc -o app app.c
fresh: build | wipe
wipe:
\t-@$(call on_nas,zfs destroy \\
\t  $(POOL)/a)
again:
\t$(MAKE) -C . wipe
drop-%:
\tqm destroy $*
clean:
\trm -rf $(OUT)/* $(DIR)
"""
JUSTFILE = """\
pool := "pool"
alias w := wipe
build:
    cc app.c
wipe name="a":
    @zfs destroy {{pool}}/{{name}}
fresh: build (wipe "b")
do *words:
    {{words}}
script:
    #!/usr/bin/env python3
    import os
    os.system("zfs destroy pool/a")
"""
SCRIPTS = {"test": "jest", "posttest": "run-s wipe:*", "wipe:db": "dropdb crm", "loop": "npm run loop", "z": "zfs"}
FILES = {
    "Makefile": MAKEFILE,
    "hosts.mk": "NAS := nas\n",
    "justfile": JUSTFILE,
    "package.json": "\ufeff" + json.dumps({"scripts": SCRIPTS}),
    "packages/api/package.json": json.dumps({"scripts": {"nuke": "dropdb crm"}}),
    "composer.json": json.dumps({"scripts": {"a": "@b", "b": ["@php tool.php"], "c": "phpunit"}}),
    "tool.php": "<?php\nsystem('dropdb crm');\n",
    "tool": "#!/usr/bin/env python3\r\nimport os\r\nos.system('dropdb crm')\r\n",
    "tool.ts": "import {execSync} from 'child_process'\nconst db: string = 'crm'\nexecSync(`dropdb ${db}`)\n",
    "wipe.sql": "\ufeffDELETE FROM notes;\r\n",
    "outer.sql": "\\i outer.sql\n\\i wipe.sql\n",
}
STOPPED = """make fresh; make again; make drop-204; make clean DIR=/etc; make -j 2 wipe; just w; just fresh; just script
just do qm destroy 204; cd packages && just wipe; npm test; yarn wipe:db; npm run z -- destroy pool/a
pnpm --filter @crm/api nuke; npm -w packages/api run nuke; composer a; ./tool; npx tsx tool.ts; bun run tool.ts
ssh db python3 - < tool; scp tool db:/tmp/t && ssh db python3 /tmp/t; psql -f outer.sql; mysql -e 'source wipe.sql'
sqlite3 crm.db '.read wipe.sql'; mysql -e "$(cat wipe.sql)"; gunzip -c dump.sql.gz | mysql; zcat dump.sql.gz | psql"""
PASSED = """make; make clean; make -n wipe; ssh nas make fresh; just; just --dry-run wipe; just do ls; npm run loop
npm test --ignore-scripts; npm run; composer c; cat tool; php -l missing.php; sqlite3 :memory: < wipe.sql"""


@pytest.mark.parametrize(("commands", "decision"), [(STOPPED, "ask"), (PASSED, "pass")], ids=["stopped", "passed"])
def test_tasks_scripts_and_sql_files_are_read(guard, commands, decision):
    for name, text in FILES.items():
        guard.write(name, text)
    (guard.project / "dump.sql.gz").write_bytes(gzip.compress(b"DROP TABLE IF EXISTS notes;"))
    assert [each for each in commands.replace("\n", "; ").split("; ") if guard(each) != decision] == []


def test_a_finding_names_its_file_and_line(guard):
    guard.write("Makefile", MAKEFILE)
    assert "Found in: Makefile, line 16" in guard.reason("make drop-204")
    written = "cat > go.py <<'END'\nimport os\n\nos.system('qm destroy 204')\nEND\npython3 go.py"
    assert guard(written) == "deny"
    assert "Found in: go.py, line 3" in guard.reason(written)


def test_what_is_inferred_is_kept_from_those_who_need_certainty():
    reading = read("doppler run -- rm -r a", "/", {}, infers=True)
    assert [[each.program for each in found] for found in (reading.commands, reading.reached)] == [
        ["doppler"],
        ["doppler", "rm"],
    ]


def test_text_that_doubles_is_refused(guard):
    guard.write("Makefile", "".join(f"V{n} = $(V{n + 1})$(V{n + 1})\n" for n in range(29)) + "a:\n\techo $(V0)\n")
    assert "unfolds" in guard.reason("make")
    assert guard('python3 -c \'import os\nx = "a"\n' + "x += x\n" * 99 + "os.system(x)'") == "ask"


PIECES = """system exec( os.system( ( ) { } [ ] " ` $x $( = := : ; , . + | -> => def sub function end class for in
\\ # / %w[ <<A A {{ }} import print getline 1 x""".split()
READERS = ["python3", "node", "php", "ruby", "perl", "awk -f f", "make -f f", "just -f f", "psql -f f"]


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.sampled_from(READERS), st.lists(st.sampled_from([*PIECES, "\n", "\n\t", " "]), max_size=30))
def test_no_text_breaks_a_reader(reader, pieces):
    text = "<?php " * (reader == "php") + "".join(pieces)
    assert verdict_on(f"cat > f <<'END'\n{text}\nEND\n{reader} < f; qm destroy 1") == "deny guest-destroy"


@pytest.mark.parametrize(("project", "expected"), [("/opt/crm", "pass"), ("/opt/wiki", "ask"), ("/", "ask")])
def test_a_servers_data_passes_only_where_undo_watches_it(guard, monkeypatch, project, expected):
    monkeypatch.setattr(trees, "is_too_wide", lambda folder: folder == "/")  # the others do not exist
    assert guard.trial.of_command("cd /opt/crm && rm -r var/uploads", project, 0).decision == expected


@given(
    st.sampled_from(["delete", "destroy", "drop", "purge", "wipe"]),
    st.sampled_from(["database", "volumes", "snapshot", "repositories", "vault"]),
    st.sampled_from(
        ["{verb} {noun}", "{noun} {verb}", "{verb}-{noun}", "{noun}:{verb}", "{verb}{noun}", "--{verb}-{noun}"]
    ),
)
def test_a_program_without_a_rule_is_judged_by_its_words_in_any_spelling(verb, noun, spelling):
    words = spelling.format(verb=verb, noun=noun)
    assert verdict_on(f"crmctl {words} main") == "ask says-delete"
    assert verdict_on(f"crmctl {words} main --dry-run") == "pass"
    assert verdict_on(f"crmctl help {words}") == "pass"


@pytest.mark.parametrize(("before", "expected"), [("ls", "deny"), ("make", "ask"), ("mkdir {}", "pass")])
def test_a_cd_may_fail_unless_its_folder_is_seen_to_be_made(guard, before, expected):
    missing = guard.project / "out"
    assert guard(f"cd ~; {before.format(missing)}; cd {missing}; rm -rf *") == expected
