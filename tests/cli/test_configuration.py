"""`config.toml` as people write it."""

from pathlib import Path

import pytest

from audit.app.rulebook import RULEBOOK
from audit.config.loading import load, parse
from audit.model.paths import covers
from storage.errors import Failure

PIN = '# Größe\n[redact]\nkeys = [\n  "pin",\n]\n'


@pytest.mark.parametrize(
    "saved", [PIN, "\ufeff" + PIN, PIN.replace("\n", "\r\n"), PIN.rstrip(), 'redact = {\n  keys = ["pin"],\n}']
)
def test_saved_forms_mean_the_same(saved):
    assert parse(saved.encode(), Path("config.toml")).redact.keys == ("pin",)


@pytest.mark.parametrize(
    ("saved", "named"),
    [
        (PIN + 'paterns = ["x"]\n', ["line 6", "redact.paterns", "did you mean `patterns`"]),
        (PIN + "[sever]\n", ["line 6", "did you mean `server`"]),
        ('[rules]\n\nmode = "observ"\n', ["line 3", "rules.mode", "did you mean `observe`"]),
        ('[rules]\nenable = "php"\n', ["line 2", "rules.enable", "expected a list, got text"]),
        ('[rules]\nenable = ["no-such-rule"]\n', ["line 2", "no-such-rule"]),
        (
            '[[exception]]\nrule = "destructive"\nhost = "a"\n[[exception]]\nrule = "datalos"\nhost = "a"',
            ["line 5", "`data-loss`"],
        ),
        (PIN + 'patterns = ["(a"]\n', ["line 6", "redact.patterns"]),
        ("[redact]\nkeys = [“pin”]\n", ["line 2", "not valid TOML", "straight quotes"]),
        ('[redact]\nkeys =\xa0["pin"]\n', ["line 2", "no-break"]),
        ("[[backup_window]]\r\nstart = 2:00\r\n", ["line 2", "in quotes"]),
        ("[[permissions]]\nfile_mode = 0644\n", ["line 2", "in quotes"]),
        ("[backup_window]\n", ["line 1", "write [[backup_window]]"]),
        ("[server]\nca = ~/ca.pem\n", ["line 2", "in quotes"]),
        ("[server]\ntls = yes\n", ["line 2", "true or false"]),
        ('[redact]\npatterns = ["\\d+"]\n', ["line 2", "single quotes"]),
        ("a = " + "[" * 2000, ["cannot be used"]),
        (PIN.encode("latin-1"), ["line 1", "UTF-8"]),
        (PIN.encode("utf-16"), ["line 1", "UTF-8"]),
    ],
)
def test_a_mistake_is_named_with_file_line_and_key(saved, named):
    with pytest.raises(Failure) as failure:
        parse(saved if isinstance(saved, bytes) else saved.encode(), Path("config.toml"), RULEBOOK.mistakes)
    assert [text for text in ["config.toml", *named] if text not in str(failure.value)] == []


@pytest.mark.parametrize("typed", ['"02:00"', '"2:00"', "02:00", "02:00:00"])
def test_typed_forms_of_a_time_mean_the_same(typed):
    (window,) = parse(f"[[backup_window]]\nstart = {typed}".encode(), Path("config.toml")).backup_window
    assert window.start == "02:00"


def test_a_password_in_the_wrong_place_is_not_repeated():
    with pytest.raises(Failure, match="line 2") as failure:
        parse(b'[server]\ntls = "mysql://audit:Hunter2@db/audit"', Path("config.toml"))
    assert "Hunter2" not in str(failure.value)


def test_a_link_to_nowhere_is_not_an_empty_configuration(tmp_path):
    (tmp_path / "config.toml").symlink_to("moved.toml")
    with pytest.raises(Failure, match=r"moved\.toml"):
        load(tmp_path / "config.toml")


def test_hooks_keep_the_last_good_configuration(machine):
    machine.configure(PIN)
    machine.worker()
    machine.configure("[redact")
    machine.close()
    assert "last good" in machine.before("Login", {"pin": "73519024"}).to_user
    assert b"73519024" not in machine.stored_bytes()
    assert "line 1" in machine.failure("log")
    machine.configure("")
    assert machine.bash("ls").body == {}


@pytest.mark.parametrize(
    ("pattern", "path", "is_covered"),
    [
        ("/srv/app/", "/srv/app/a.php", True),
        ("/srv/app", "/srv/app2/a.php", False),
        ("~/notes", "/home/admin/notes/a", True),
        ("vendor/", "/srv/app/vendor/lib.php", True),
        ("/srv/**/*.sh", "/srv/run.sh", True),
        ("/srv/*.sh", "/srv/deep/run.sh", False),
        ("*.{yml,yaml}", "/srv/.ci/build.yml", True),
    ],
)
def test_paths_and_globs(monkeypatch, pattern, path, is_covered):
    monkeypatch.setenv("HOME", "/home/admin")
    assert covers(pattern, path) is is_covered
