import hashlib
import json
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit.config.redact import RedactSettings
from audit.config.section import BadValue
from audit.redact.detector import MASK
from audit.redact.redactor import Redactor
from audit.redact.truncation import MAX_CHARS, MAX_COLLECTION_BYTES, serialize, was_cut

redactor = Redactor()
TOKEN = "ghp_" + "a1B" * 12
KEY_BODY = ["Qw3r" * 16, "Zx9c" * 16]

PIECES = """password token key --secret mysql -p curl -u kind: Secret data: value Bearer :// @ = : " ' \\ ` ( ) [ ] { }
    < > | $ ; , - x hunter22 ä → \ud83d -----BEGIN PRIVATE KEY----- echo chpasswd :5432: is""".split()
hostile_text = st.lists(st.sampled_from([*PIECES, " ", " ", "\n", "\r\n"]), max_size=30).map("".join)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | hostile_text,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(hostile_text, inner, max_size=4),
)


def stored(value, redactor=redactor):
    return json.loads(serialize(redactor.value(value))[0])


@pytest.mark.parametrize(
    "key",
    """password PASSWORD pass DB_PASS dbPassword PGPASSWORD apiKey api_key APIKEY X-Api-Key secret clientSecret token
    refresh_token auth auth_code Authorization bearer credential private_key Cookie db.password TOKEN_2""".split(),
)
def test_a_secret_key_takes_all_that_is_below_it(key):
    given = {key: {"a": "plain", "b": [7, None, True, ""]}, "beside": "stays"}
    assert stored(given) == {key: {"a": MASK, "b": [MASK, None, True, ""]}, "beside": "stays"}


@pytest.mark.parametrize(
    "key", "input_tokens token_count author passed bypass tokenizer secretary key public_key token_type".split()
)
def test_a_similar_key_takes_nothing(key):
    assert stored({key: ["ui.theme", 184213]}) == {key: ["ui.theme", 184213]}


@pytest.mark.parametrize(
    ("fields", "secret"),
    [
        ({"name": "DB_PASSWORD", "value": "plain"}, "value"),
        ({"Name": "/shop/db", "Type": "SecureString", "Value": "plain"}, "Value"),
        ({"full-tokenid": "root@pam!ops", "value": "plain"}, "value"),
        ({"kind": "Secret", "data": "plain"}, "data"),
    ],
)
def test_siblings_can_mark_a_secret(fields, secret):
    assert stored(fields) == fields | {secret: MASK}
    assert stored([{secret: "other"}, fields]) == [{secret: "other"}, fields | {secret: MASK}]


def test_a_plain_key_holds_a_secret_below_a_secret_name():
    assert stored([{"main": "other"}, {"passwords": {"main": "plain"}}]) == [
        {"main": "other"},
        {"passwords": {"main": MASK}},
    ]


def test_a_private_key_in_the_lines_of_a_patch():
    lines = [" a", "+-----BEGIN " + "PRIVATE KEY-----", *(f"+{line}" for line in KEY_BODY), " b"]
    assert stored({"structuredPatch": [{"lines": lines}]})["structuredPatch"][0]["lines"] == [
        *lines[:2],
        MASK,
        MASK,
        " b",
    ]


def test_a_private_key_without_its_header():
    assert redactor.text("\n".join(["b3BlbnNzaC1rZXktdjE" + "A" * 51, *KEY_BODY, "done"])) == f"{MASK}\ndone"


def test_a_command_as_a_list_of_words():
    assert stored({"args": ["mysql", "-phunter", "--password", "two", "shop"]}) == {
        "args": ["mysql", f"-p{MASK}", "--password", MASK, "shop"]
    }


def test_keys_that_are_secrets_stay_apart():
    assert list(stored({TOKEN: 1, TOKEN + "x": 2}).values()) == [1, 2]
    assert TOKEN not in str(stored({TOKEN: 1}))


def test_the_users_keys_and_patterns():
    own = Redactor(keys=("door pin",), patterns=(r"ACME-\d+", r"Größe (\w+)"))
    given = {"doorPin": 1234, "pin": 1, "text": "DOOR_PIN=4711 ACME-42 Größe xl"}
    assert stored(given, own) == {"doorPin": MASK, "pin": 1, "text": f"DOOR_PIN={MASK} {MASK} Größe {MASK}"}


@pytest.mark.parametrize("settings", [{"keys": ("--",)}, {"patterns": ("(?<=a)b",)}, {"patterns": ("(",)}])
def test_a_setting_that_cannot_work_is_refused(settings):
    with pytest.raises(BadValue):
        RedactSettings(**settings)


def test_truncation_comes_after_redaction():
    start, end = "ö" * (MAX_CHARS - 11) + " ", " and more"
    whole = start + MASK + end
    mark = hashlib.sha256(whole.encode()).hexdigest()[:8]
    assert stored(start + TOKEN + end) == f"{whole[:MAX_CHARS]}... [TRUNCATED-{mark}]"
    assert stored("ö" * MAX_CHARS) == "ö" * MAX_CHARS


@pytest.mark.parametrize("long", [[{"id": n} for n in range(50_000)], {f"row {n}": n for n in range(50_000)}])
def test_a_long_list_or_object_is_cut_and_its_siblings_stay(long):
    kept = stored({"rows": long, "count": 50_000})
    assert kept["count"] == 50_000
    assert list(kept["rows"])[:-1] == list(long)[: len(kept["rows"]) - 1]
    assert was_cut(list(kept["rows"])[-1])
    assert len(json.dumps(kept)) < 2 * MAX_COLLECTION_BYTES


def test_an_option_and_its_value_in_a_list_of_any_name():
    assert stored({"Cmd2": ["redis-server", "--requirepass", "plain"]})["Cmd2"][1:] == ["--requirepass", MASK]


def test_a_secret_of_any_length_goes_whole():
    assert redactor.text(f'token="{"a b" * 5000}" x secret={"ab" * 5000} y') == f'token="{MASK}" x secret={MASK} y'


def test_deep_nesting_hides_no_secret():
    value = {"password": "plain-one"}
    for _ in range(200):
        value = [value]
    text = json.dumps(stored(value))
    assert "plain-one" not in text
    assert "password" in text


@given(json_values)
def test_any_value_becomes_strict_json(value):
    json.loads(serialize(redactor.value(value))[0].decode(), parse_constant=pytest.fail)


@given(st.text(min_size=1), st.integers(1, 3 * MAX_CHARS))
def test_the_length_is_that_of_the_whole_json(text, times):
    value = {"short": text, "long": [(text * times)[:times]], "again": (text * times)[:times]}
    assert serialize(value)[1] == len(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def test_a_long_text_that_comes_again_loses_what_was_learnt_meanwhile():
    own, text = Redactor(), "x " * 50_000 + "Zq8vT2mLx9Rw"
    assert own.text(text) == text
    own.text("password=Zq8vT2mLx9Rw")
    assert own.text(text) == "x " * 50_000 + MASK


@given(hostile_text, hostile_text)
def test_no_neighbour_hides_a_token(before, after):
    assert TOKEN[4:] not in redactor.text(f"{before} {TOKEN} {after}")


@given(st.lists(hostile_text, max_size=6))
def test_lines_stay_as_many(lines):
    assert len(redactor.lines(lines)) == len(lines)


@given(st.text(string.ascii_letters + string.digits + "!#%&()*+,-./:;=?@^_|~ ", min_size=4), st.sampled_from("\"'"))
def test_a_quoted_password_goes_whatever_it_holds(rest, quote):
    assert redactor.text(f"DB_PASSWORD={quote}x7{rest}{quote} ./run") == f"DB_PASSWORD={quote}{MASK}{quote} ./run"


@pytest.mark.parametrize("password", ["x7.json", "1990-05-17", "17.5.90"])
@pytest.mark.parametrize("text", ["password = '{}'", "DB_PASSWORD={}", "tool --password={} shop"])
def test_a_password_goes_though_it_looks_like_a_file_or_a_date(text, password):
    assert Redactor().text(text.format(password)) == text.format(MASK)


@pytest.mark.parametrize(
    "coloured", ["\x1b[36mpassword\x1b[0m={}; x", '\x1b[1;34m"token"\x1b[0m: \x1b[32m"{}"\x1b[0m', "pass=\x1b[K{}"]
)
def test_colours_hide_no_secret(coloured):
    assert redactor.text(coloured.format("hunter22")) == coloured.format(MASK)


def test_the_users_keys_and_patterns_leave_the_clients_ids(machine):
    machine.configure("[redact]\nkeys = ['id']\npatterns = ['toolu_[0-9]+']")
    call = {"tool_name": "Bash", "tool_use_id": "toolu_1", "tool_input": {"session_id": "mine"}}
    machine.hook("PostToolBatch", agent_id=TOKEN, tool_calls=[call, "x"])
    payload = machine.events()[-1]["payload"]
    assert (payload["session_id"], payload["agent_id"]) == ("s1", MASK)
    assert payload["tool_calls"] == [call | {"tool_input": {"session_id": MASK}}, "x"]
    assert [(row["session_id"], row["tool_use_id"], row["agent_id"]) for row in machine.rows()] == [
        ("s1", "toolu_1", MASK)
    ]


def test_a_key_that_was_plain_is_masked_once_it_is_known():
    redactor, key = Redactor(), "Xk9mQ2vL7pR4wZ8t"
    assert redactor.value({key: 1}) == {key: 1}
    assert redactor.value({key: 1, "password": key}) == {"[REDACTED]": 1, "password": "[REDACTED]"}
    assert redactor.value({key: 1}) == {"[REDACTED]": 1}


@pytest.mark.parametrize(
    "before", ["DB_PASSWORD=", "tool --password ", "the token ", "key=", "mysql -p", "sshpass -p ", "curl -u bob:"]
)
@pytest.mark.parametrize("rest", [r"\ anvil\ comet", r"\ \ anvil\&comet"])
def test_an_escaped_blank_does_not_end_a_password(before, rest):
    assert Redactor().text(f"{before}Xk29fjq1Lm7Qp0Zr5Tt8{rest} ./run") == f"{before}{MASK} ./run"


@pytest.mark.parametrize(
    "command",
    [
        "htpasswd -b users bob {}",
        "echo {} | sudo -S ls",
        "echo bob:{} | chpasswd",
        r"wpa_passphrase My\ Net {}",
        "PASSWORD={} ./run",
        "tool --password {} shop",
    ],
)
def test_escaped_blanks_make_one_password_of_common_words(command):
    assert Redactor().text(command.format(r"none\ of\ your\ business")) == command.format(MASK)


@pytest.mark.parametrize(
    "command",
    [
        "DB_PASSWORD={} prisma migrate reset",
        "cd /srv\ndb_password={} shred disk",
        'ssh web1 "DB_PASSWORD={} wp db reset"',
        "cat > note <<END\nhello\nEND\nDB_PASSWORD={} prisma migrate reset",
        'git commit -m "password={} was removed"',
    ],
)
def test_a_password_hides_no_command(command):
    redactor = Redactor()
    redactor.text(command.format("swordfish"))  # as in a script that was shown before
    for _ in range(2):
        assert redactor.value({"command": command.format("swordfish")}) == {"command": command.format(MASK)}
    assert redactor.value(["sh", "-c", command.format("swordfish")]) == ["sh", "-c", command.format(MASK)]


@pytest.mark.parametrize(
    "command",
    [
        "docker run -e 'DB_PASSWORD={}' shop",
        'mysql "--password={}" shop',
        "echo 'DB_PASSWORD={}' >> app.conf",
        r"printf 'A=b\nDB_PASSWORD={}\n' > app.conf",
        "cat > app.ini <<END\n[db]\npassword={}\nEND",
    ],
)
def test_a_passphrase_goes_whole_where_a_command_takes_it_as_text(command):
    assert Redactor().value({"command": command.format("Tulip77 go comet")}) == {"command": command.format(MASK)}


def test_the_first_word_of_a_phrase_is_known_by_itself():
    assert Redactor().lines(["password=Xy7kqpw9 works now", "it was Xy7kqpw9"]) == [
        f"password={MASK}",
        f"it was {MASK}",
    ]
