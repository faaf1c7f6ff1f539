"""A value that was once recognised is found again, and nothing else is."""

import base64
import html
import json
import shlex
import string
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit.redact import known
from audit.redact.detector import MASK
from audit.redact.known import KnownValues
from audit.redact.learning import is_distinctive
from audit.redact.redactor import Redactor

VALUE = "Kx7vQ2mPz9Lw"
values = st.text(string.ascii_letters + string.digits + '!#$%&()*+/:;=?@^_~ ä"', min_size=8, max_size=40)


def knowing(*secrets, path=None):
    values = KnownValues(path)
    values.learn(secret.encode() for secret in secrets)
    return values


def test_a_value_is_masked_in_the_text_that_gives_it_away_and_in_later_ones():
    redactor = Redactor()
    assert redactor.value([f"try {VALUE}", {"password": VALUE}]) == [f"try {MASK}", {"password": MASK}]
    assert redactor.text(f"/cron/{VALUE}/run") == f"/cron/{MASK}/run"


@given(values, st.sampled_from([str, quote, quote_plus, lambda text: quote(text, safe=""), html.escape]))
def test_an_escaped_value_is_found(value, escape):
    text = escape(value).encode()
    assert (2, 2 + len(text)) in knowing(value).spans(b"a " + text + b" b")


@given(values)
def test_a_value_in_json_is_found(value):
    assert knowing(value).spans(json.dumps([value], ensure_ascii=False).encode())


@given(
    values, st.binary(max_size=5), st.binary(max_size=5), st.sampled_from([base64.b64encode, base64.urlsafe_b64encode])
)
def test_a_value_is_found_anywhere_in_base64(value, before, after, encode):
    assert knowing(value).spans(encode(before + value.encode() + after))


def test_a_value_with_backslashes_for_a_shell_is_found():
    word = r"a7\$b\&c9\!Xy"
    assert knowing(*shlex.split(word)).spans(word.encode()) == [(0, len(word))]


def test_processes_share_what_they_learn_and_the_file_does_not_hold_it(tmp_path):
    first, second = knowing(VALUE, path=tmp_path / "known"), knowing("other-7Hq2", path=tmp_path / "known")
    first.refresh()
    for each in (first, second):
        assert sorted(each.spans(f"{VALUE} other-7Hq2".encode())) == [(0, 12), (13, 23)]
    stored = (tmp_path / "known").read_bytes()
    assert not any(VALUE[at : at + 6].encode() in stored for at in range(7))
    assert (tmp_path / "known").stat().st_mode & 0o077 == 0


def test_a_torn_file_loses_only_its_last_record(tmp_path):
    knowing(VALUE, path=tmp_path / "known")
    with open(tmp_path / "known", "ab") as file:
        file.write(b"torn")
    knowing("other-7Hq2", path=tmp_path / "known")
    later = KnownValues(tmp_path / "known")
    later.refresh()
    assert len(later.spans(f"{VALUE} other-7Hq2".encode())) == 2


def test_past_the_limit_the_oldest_go(tmp_path, monkeypatch):
    monkeypatch.setattr(known, "MAX_VALUES", 10)
    values = KnownValues(tmp_path / "known")
    for number in range(11):
        values.learn([b"value-%02d-Xq7" % number])
    assert [number for number in range(11) if values.spans(b"value-%02d-Xq7" % number)] == list(range(2, 11))


@pytest.mark.parametrize(
    "value",
    """postgres changeme production db1.example.org https://shop.example.org /var/log/shop/app.log my_secret_password
    TOKEN_COMMENT admin@example.org 10.0.0.12:5432 2027-01-12 $DB_PASSWORD getenv("X") your-secret-key-here password1
    SuperSecret hunter2""".split(),
)
def test_an_ordinary_value_is_not_learnt(value):
    assert not is_distinctive(value.encode())


@pytest.mark.parametrize(
    "value",
    [VALUE, "hunter22", "Sommer2027!", "aB3/+xYz9Q", "xKqPzRmVbTnW", "qwhzkdlpmxnvbtra", "mango violin tundra cable"],
)
def test_a_password_is_learnt(value):
    assert is_distinctive(value.encode())
