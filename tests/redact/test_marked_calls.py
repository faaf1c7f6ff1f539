"""What a call marks as secret is masked in it and learnt. The commands are data."""

import json
import re
from base64 import b64encode, encodebytes

import pytest

from audit.redact.detector import MASK

OLD, NEW = "Kx7vQ2mPz9Lw", "hT4nB8rWq1Zs"


def ran(desk, command, output=""):
    desk.call("Bash", {"command": command}, {"stdout": output})
    row = desk.rows()[-1]
    return json.loads(row["request"])["tool_input"]["command"], json.loads(row["response"])["tool_response"]["stdout"]


def is_known(desk, value):
    desk.prompt(f"try {value} now")
    return value not in desk.rows()[-1]["request"]


def edit(desk, name, content, old, new):
    path = str(desk.write(name, content))
    response = {"filePath": path, "oldString": old, "newString": new, "originalFile": content}
    given = {"file_path": path, "old_string": old, "new_string": new}
    desk.call("Edit", given, response, effect=lambda: desk.write(name, content.replace(old, new)))


@pytest.mark.parametrize(
    "command",
    [
        "cat secrets/prod/db",
        "ssh web1 sudo cat /run/secrets/db_password",
        "cd .ssh/keys && head -1 deploy",
        "grep DB_PASSWORD .env | cut -d= -f2",
        "cat < ~/.vault-token",
        "tar -xOzf nightly.tgz srv/secrets/db",
        "unzip -p site.zip config/master.key",
        "restic dump latest /run/secrets/db",
        "aws s3 cp s3://ops/password.txt -",
        "sudo -u deploy tr -d x < .vault_pass",
        "ssh web1 cat < .vault_pass",
        'echo "$(< config/master.key)"',
        "{ head -1; } < .vault_pass",
        "node -p process.env.STRIPE_API_KEY",
        "php -r 'var_dump($_ENV[\"DB_PASSWORD\"]);'",
        "x=$(cat password.txt); echo $x",
        "source .env && echo $WEBHOOK",
        "printenv DB_PASSWORD",
        "ssh web1 'echo \"$API_TOKEN\"'",
        "python3 -c 'import os; print(os.environ[\"API_TOKEN\"])'",
        "python3 -c 'print(open(\"config/master.key\").read())'",
        "pass show infra/pve1",
        "op read op://shop/db/field",
        "vault kv get -field=value apps/shop",
        "kubectl get secret db -o jsonpath='{.data.x}' | base64 -d",
        "openssl rand -hex 16",
        "tr -dc A-Za-z0-9 </dev/urandom | head -c 16",
    ],
)
def test_the_output_is_secret(desk, command):
    assert ran(desk, command, "swordfish\n") == (command, f"{MASK}\n")
    ran(desk, command, f"{OLD}\n")
    assert is_known(desk, OLD)
    assert not is_known(desk, "swordfish")


@pytest.mark.parametrize(
    "command",
    [
        "ls -l secrets/ .env",
        "grep -r password src",
        "ssh -i ~/.ssh/id_ed25519 web1 hostname",
        "source .env && npm test",
        "docker compose --env-file .env ps",
        "git add .env.example",
        "tar -czvf out.tgz .env",
        "kubectl get secrets",
        "echo $PWD $HOME",
        "cat src/token.py",
    ],
)
def test_other_output_stays(desk, command):
    assert ran(desk, command, "web1\nall 12 tests pass\n") == (command, "web1\nall 12 tests pass\n")


@pytest.mark.parametrize(
    "complaint", ["Error: dial tcp vault01.example.org:8200: connection refused", "cat: .env: Permission denied"]
)
def test_a_complaint_in_place_of_the_secret_stays(desk, complaint):
    assert ran(desk, "vault kv get apps/shop || cat .env", complaint)[1] == complaint


def test_a_secret_file_is_learnt_from_the_disk_where_its_text_is_not_printed(desk):
    desk.write("deploy/secrets/registry", f"{OLD}\n")
    ran(desk, './login "$(cat deploy/secrets/registry)"')
    assert is_known(desk, OLD)


@pytest.mark.parametrize(
    ("output", "value"),
    [
        (f"postgres://crm:{OLD}%40%2F@db/crm", f"{OLD}@/"),
        (f'{{"password": "{OLD}\\/x"}}', f"{OLD}/x"),
        (f"<password>{OLD}&amp;x</password>", f"{OLD}&x"),
        (f"password: {b64encode(OLD.encode()).decode()}", OLD),
        (f"Authorization: Basic {b64encode(f'admin:{OLD}'.encode()).decode()}", OLD),
    ],
)
def test_a_value_that_is_first_seen_encoded_is_known_in_plain(desk, output, value):
    ran(desk, "./show", output)
    assert is_known(desk, value)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n    "])
@pytest.mark.parametrize("offset", [46, 50, 54])
def test_a_known_value_is_masked_where_base64_wraps_it(desk, offset, line_end):
    desk.prompt(f"password={OLD}")
    wrapped = encodebytes(f"{'.' * offset}{OLD}...".encode()).decode().replace("\n", line_end)
    assert re.fullmatch(r"(Li4u)+\w{0,4}\[REDACTED][\w=\s]+", ran(desk, "base64 notes", wrapped)[1])


def test_a_value_that_is_url_encoded_twice(desk):
    desk.prompt(f"password='{OLD}:$x'")
    assert ran(desk, "curl -I web1", f"next=%3D{OLD}%253A%2524x")[1] == f"next=%3D{MASK}"


def test_a_search_that_names_each_file_once(desk):
    found = "src/a.ts\n8:env.HOOK=foo\n\napi/.env\n3:HOOK={0}\n--\n9-OTHER={0}\n\nb.ts\n1:x=foo"
    assert ran(desk, "rg --heading -n HOOK", found.format("foobar"))[1] == found.format(MASK)


@pytest.mark.parametrize(
    "command",
    [
        "ansible web -m lineinfile -a \"path=/srv/.env line='HOOK={}'\"",
        "node -e \"require('fs').writeFileSync('secrets/session', '{}')\"",
    ],
)
def test_what_a_program_is_told_to_write_is_secret(desk, command):
    assert ran(desk, command.format(OLD))[0] == command.format(MASK)


def test_a_byte_order_mark_hides_no_value(desk):
    desk.write(".env.local", f"\ufeffALGOLIA={OLD}\r\n")
    assert is_known(desk, OLD)
    assert ran(desk, "cat secrets/.env", "\ufeffHOOK=foobar")[1] == f"\ufeffHOOK={MASK}"


def test_a_personal_access_token_in_camel_case(desk):
    assert OLD not in ran(desk, "cat renovate.js", f'githubPat: "{OLD}",')[1]


def test_the_names_in_settings_stay_readable(desk):
    _, output = ran(desk, "cat .env", f'# The shop\nAPP_ENV=production\n\nexport HOOK="{OLD}"\nEMPTY=\n')
    assert output == f'# The shop\nAPP_ENV={MASK}\n\nexport HOOK="{MASK}"\nEMPTY=\n'
    assert is_known(desk, OLD)
    assert not is_known(desk, "production")


def test_a_search_masks_only_the_lines_of_secret_files(desk):
    _, output = ran(desk, "grep -rn o .", "./.env:2:HOOK=foobar\n./secrets/db:1:swordfoo\n./a.py:3:x=foo")
    assert output == f"./.env:2:HOOK={MASK}\n./secrets/db:1:{MASK}\n./a.py:3:x=foo"


@pytest.mark.parametrize(
    "command",
    [
        "echo {} > secrets/api",
        "echo {} | sudo install -m 400 /dev/stdin /run/secrets/api",
        "printf 'HOOK=%s\\n' {} | ssh web1 sudo tee -a /srv/shop/.env",
        "cat > .env <<END\nDEBUG=0\nHOOK={}\nEND",
        "sed -i 's/^HOOK=.*/HOOK={}/' .env",
        "echo {} | pass insert -m infra/db",
    ],
)
def test_what_is_written_is_secret(desk, command):
    assert ran(desk, command.format("swordfish"))[0] == command.format(MASK)
    ran(desk, command.format(OLD))
    assert is_known(desk, OLD)


@pytest.mark.parametrize(("old", "new"), [(OLD, NEW), ("swordfish", "marlinfish")])
@pytest.mark.parametrize(("name", "content"), [(".env", "HOOK={}\n"), ("config.php", "<?php\n$password = '{}';\n")])
def test_both_sides_of_an_edit_of_a_secret_go(desk, name, content, old, new):
    edit(desk, name, content.format(old), old, new)
    assert [word for word in (old, new) if word in desk.audit("export").stdout] == []
    assert is_known(desk, new) is (new == NEW)


def test_what_replaces_a_known_value_is_learnt_unless_it_is_code(desk):
    ran(desk, f"mysql -p{OLD}")
    edit(desk, "db.py", f"connect('{OLD}')\n", f"'{OLD}'", "os.environ['DB']")
    assert "os.environ['DB']" in desk.rows()[-1]["request"]
    edit(desk, "notes.md", f"use {OLD} here\n", OLD, NEW)
    assert is_known(desk, NEW)


def test_the_surroundings_are_learnt_and_again_when_they_change(desk):
    desk.env |= {"DEPLOY_TOKEN": "zP3kV9xLm2Qa", "EDITOR": "nano-7Kq2xPw9"}
    desk.write(".env", f"HOOK={OLD}\n")
    assert [is_known(desk, value) for value in ("zP3kV9xLm2Qa", "nano-7Kq2xPw9", OLD, NEW)] == [
        True,
        False,
        True,
        False,
    ]
    desk.write(".env", f"HOOK={NEW}\nDEBUG=0\n")
    assert is_known(desk, NEW)


def test_a_password_that_is_the_projects_name_hides_no_file(desk):
    desk.project = desk.project.rename(desk.project.with_name("shop2027x"))
    desk.env["CLAUDE_PROJECT_DIR"] = str(desk.project)
    desk.write(".env", "DB_PASSWORD=shop2027x\n")
    desk.write_by_tool("a.txt", "one")
    assert desk.versions("a.txt") == [b"one"]


@pytest.mark.parametrize(
    "command",
    ["cp .env a.txt && echo B=2 >> a.txt", "grep A .env > a.txt", "echo A=2 >> linked.env", f"echo {NEW} > a.txt"],
)
def test_a_secret_under_another_name_reaches_the_server_without_its_content(desk, command):
    desk.write(".env", "A=swordfish\n")
    (desk.project / "linked.env").symlink_to("a.txt")
    desk.shell(command)
    ran(desk, f"mysql -p{NEW}")
    desk.env["AUDIT_SERVER_URL"] = f"sqlite://{desk.root}/server.db"
    desk.audit("sync")
    shipped = desk.json(
        "query", "--server", "SELECT file_content FROM file_backup_history WHERE file_path LIKE '%a.txt'"
    )
    assert shipped == [{"file_content": None}]
    assert "swordfish" not in desk.audit("show", 1).stdout
    desk.audit("verify", "--server")


@pytest.mark.parametrize(
    "command",
    [
        "cp -r secrets/eu staging && echo more >> staging/signer",
        "mv secrets/eu staging && echo more >> staging/signer",
        "mkdir staging && cp -r secrets/eu staging && echo more >> staging/eu/signer",
    ],
)
def test_the_copy_of_a_secret_folder_is_secret(desk, command):
    desk.write("secrets/eu/signer", "swordfish\n")
    desk.shell(f"{command}; echo plain > notes.txt")
    desk.env["AUDIT_SERVER_URL"] = f"sqlite://{desk.root}/server.db"
    desk.audit("sync")
    sql = "SELECT file_path FROM file_backup_history WHERE file_content IS NOT NULL"
    assert desk.json("query", "--server", sql) == [{"file_path": str(desk.project / "notes.txt")}]
    assert "swordfish" not in desk.audit("show", 1).stdout


def test_a_new_file_behind_a_link_to_a_secret_folder_is_secret(desk):
    (desk.project / "apps").symlink_to(desk.write("vol/secrets/apps/oidc", "").parent)
    assert ran(desk, "echo swordfish > apps/saml")[0] == f"echo {MASK} > apps/saml"


def test_a_value_is_known_with_its_umlauts_escaped(desk):
    desk.prompt(f"password='{OLD}ü{NEW}'")
    assert ran(desk, "./show", json.dumps(f"{OLD}ü{NEW}"))[1] == f'"{MASK}"'


@pytest.mark.parametrize(
    "text", [f"{OLD[:5]}\x1b[1m{OLD[5:]}", encodebytes(f"{'.' * 51}{OLD}".encode()).decode()], ids=["colour", "wrap"]
)
def test_forgetting_finds_a_value_that_is_broken_up(desk, text):
    ran(desk, "./show", text)
    desk.audit("forget", "--secret", "--yes", stdin=OLD)
    assert MASK in desk.rows()[0]["response"]
