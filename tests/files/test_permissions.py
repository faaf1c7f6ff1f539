"""Owner and mode below a `[[permissions]]` path."""

import os
import tomllib

import pytest

from audit.config.files import mode_of
from audit.files import births
from storage.clock import now_us
from tests.support.waiting import eventually

OWNER = 33 if os.geteuid() == 0 else os.geteuid()
RULE = f'[[permissions]]\npath = "~/shop"\nowner = {OWNER}\nfile_mode = "664"\ndir_mode = "775"\n'


@pytest.fixture
def site(project):
    project.run("chmod 755 . src src/deep; chmod 644 a.txt b.txt src/deep/c.txt")
    project.configure(RULE)
    let_age(project)
    return project


def let_age(site):
    """Until no file that is there can be taken for the next call's."""
    latest = max((path.lstat() for path in site.user_home.rglob("*")), key=lambda status: status.st_ctime_ns)
    assert eventually(lambda: not births.was_touched(latest, now_us()))


def fixed(site):
    found = {name: (site.project / name).lstat() for name in site.tree()}
    return {
        name for name, status in found.items() if status.st_mode & 0o777 in (0o664, 0o775) and status.st_uid == OWNER
    }


def test_an_edit_fixes_its_file_and_the_folders_made_for_it(site):
    before = site.tree()
    site.write_by_tool("src/new/page.php", "new")
    site.write_by_tool("vendor/x/lib.php", "new")
    assert fixed(site) == {"src/new", "src/new/page.php", "vendor", "vendor/x", "vendor/x/lib.php"}
    assert site.sql("SELECT file_mode FROM file_versions") == [{"file_mode": 0o664}]
    site.failure("undo", "--yes")
    assert {name for name in site.tree() if name not in before} == {"vendor", "vendor/x", "vendor/x/lib.php"}


@pytest.mark.parametrize(
    ("was", "now"), [(0o644, 0o664), (0o777, 0o775), (0o744, 0o764), (0o600, 0o600), (0o640, 0o640), (0o700, 0o700)]
)
def test_run_bits_stay_and_private_files_stay_private(site, was, now):
    (path := site.project / "a.txt").chmod(was)
    site.write_by_tool("a.txt", "new")
    assert (path.stat().st_mode & 0o777, path.stat().st_uid) == (now, OWNER)


@pytest.mark.parametrize("has_birth_times", [True, False])
def test_what_an_unknown_command_made_is_fixed_and_nothing_else(site, monkeypatch, has_birth_times):
    if not has_birth_times:
        monkeypatch.setattr(births, "birth_ns", lambda _: 0)
    command = "mkdir -p vendor/x; echo new | tee vendor/x/lib.php src/deep/new.php a.txt"
    site.call("Bash", {"command": "composer install"}, effect=lambda: site.run(command))
    assert fixed(site) == {"vendor", "vendor/x", "vendor/x/lib.php", "src/deep/new.php", "a.txt"}


def test_a_folder_that_is_moved_in_is_fixed(site):
    site.run("mkdir -p ../build/js; echo x > ../build/js/app.js")
    let_age(site)
    site.shell("mv ../build public")
    assert fixed(site) == {"public", "public/js", "public/js/app.js"}


def test_no_link_leads_out(site):
    site.run("mkdir ../outside; echo old > ../outside/file; ln -s ../outside out; ln ../outside/file hard")
    outside = [site.user_home / "outside", site.user_home / "outside/file"]
    before = [(path.stat().st_mode, path.stat().st_uid) for path in outside]
    site.write_by_tool("out/file", "new")
    assert "hard links" in site.write_by_tool("hard", "newer").to_user
    assert "hard links" in site.failure("permissions", "fix")
    assert [(path.stat().st_mode, path.stat().st_uid) for path in outside] == before


def test_fix_does_the_whole_tree_and_the_inner_entry_wins(site):
    site.configure(f'{RULE}[[permissions]]\npath = "~/shop/lib"\nfile_mode = "600"\n')
    planned = site.json("permissions", "fix", "--dry-run")
    assert fixed(site) == set()
    assert site.json("permissions", "fix") == planned
    assert fixed(site) == {"a.txt", "b.txt", "src", "src/run.sh", "src/deep", "src/deep/c.txt"}
    assert site.tree()["lib/deep/c.txt"][0] == 0o100600
    assert site.json("permissions", "fix") == []


def test_a_failure_is_reported_and_blocks_nothing(site):
    site.configure('[[permissions]]\npath = "~/shop"\nowner = "no-such-user"\n')
    reply = site.write_by_tool("a.txt", "new")
    assert reply.decision == "pass"
    assert "`no-such-user`, which does not exist" in reply.to_user


@pytest.mark.parametrize("form", ['"{}"', '"0{}"', '"0o{}"', "{}", "0o{}"])
@pytest.mark.parametrize("mode", ["644", "664", "640", "600", "444", "400", "755", "750", "770", "2775"])
def test_a_mode_may_be_typed_in_any_way(form, mode):
    assert mode_of(tomllib.loads(f"mode = {form.format(mode)}")["mode"]) == int(mode, 8)


def test_paths_and_modes_as_users_type_them(site):
    site.configure(f'[[permissions]]\npath = "~/shop/"\nowner = {OWNER}\nfile_mode = 664\ndir_mode = 0o775\n')
    site.write_by_tool("new/page.php", "new")
    assert fixed(site) == {"new", "new/page.php"}


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ('path = "shop"', "absolute"),
        ('path = "/x"\nfile_mode = "rw"', "octal"),
        ('path = "/x"\ndir_mode = 511', "in quotes"),
        ('path = "/x"\nfile_mode = 999', "file_mode"),
    ],
)
def test_bad_settings_are_named(desk, setting, named):
    desk.configure(f"[[permissions]]\n{setting}")
    assert named in desk.failure("permissions", "fix")
