"""The case tables. Every secret is made up at run time, so that no scanner takes this folder for a leak."""

import base64
import random
import re
import string
import uuid
from pathlib import Path

import pytest

from audit.redact.detector import MASK
from audit.redact.redactor import Redactor

ALNUM = string.ascii_letters + string.digits
SLOT = re.compile("«(\\w+)»")
redact = Redactor().text


class Fake(random.Random):
    def chars(self, length, alphabet=ALNUM):
        return "".join(self.choices(alphabet, k=length))

    def word(self):
        return "".join(self.choice("bdfgkmprstz") + self.choice("aiou") for _ in range(5))

    def secret(self, kind):
        return {
            "any": lambda: self.secret(self.choice(["word", "password", "symbols"])),
            "word": self.word,
            "named": lambda: self.choice(["supersecret", "my_secret_password", "SuperSecret", "secret"]),
            "password": lambda: self.chars(5, string.ascii_letters) + self.chars(2, string.digits) + self.chars(7),
            "symbols": lambda: f"{self.chars(2, string.ascii_letters)}{self.chars(2)}!{self.chars(4)}#%{self.chars(4)}",
            "mixed": lambda: f"{self.word().title()}{self.chars(1, string.digits)}{self.word()}",
            "hyphened": lambda: f"{self.word().title()}-{self.word().title()}-{self.chars(2, string.digits)}",
            "at": lambda: f"{self.word()}@{self.word()}",
            "login": lambda: f"admin:{self.word()}",
            "phrase": lambda: " ".join(self.word() for _ in range(3)),
            "digits": lambda: self.chars(8, "123456789"),
            "opaque": lambda: self.chars(40),
            "hex": lambda: self.randbytes(20).hex(),
            "base32": lambda: base64.b32encode(self.randbytes(20)).decode(),
            "base64": lambda: base64.b64encode(self.randbytes(32)).decode(),
            "salt": lambda: self.chars(64, ALNUM + "!#%&()*+,-./:;<=>?@[]^_{|}~"),
            "uuid": lambda: str(uuid.UUID(bytes=self.randbytes(16))),
            "cookie": lambda: f"sid={self.chars(26)}; theme=dark",
        }[kind]()


def table(name):
    lines = Path(__file__).with_name(name).read_text().splitlines()
    return [line.replace("⏎", "\n") for line in lines if line and not re.match(r"# [A-Z«](?!irst)", line)]


@pytest.mark.parametrize("case", table("secrets.txt"))
def test_exactly_the_secret_goes(case):
    fake = Fake(case)
    for template in [case, f"before\n{case}\nafter\n"] * 20:
        text = SLOT.sub(lambda slot: fake.secret(slot[1]), template)
        assert redact(text) == SLOT.sub(MASK, template)


@pytest.mark.parametrize("case", table("harmless.txt"))
def test_a_look_alike_stays(case):
    assert redact(case) == case


VENDORS = [
    *((prefix, 16, string.ascii_uppercase + "234567") for prefix in ("AKIA", "ASIA")),
    *((prefix, 36, ALNUM) for prefix in ("ghp_", "gho_", "github_pat_", "glpat-", "npm_1", "hf_1", "xoxb-1", "hvs.")),
    *((prefix, 48, ALNUM) for prefix in ("sk-", "sk-proj-", "sk-ant-api03-", "sk_live_", "rk_live_", "pk_test_")),
    *((prefix, 40, ALNUM) for prefix in ("GOCSPX-", "ya29.", "dckr_pat_", "tskey-auth-", "SWMTKN-1-", "pypi-AgE")),
    *((prefix, 64, "0123456789abcdef") for prefix in ("dop_v1_", "shpat_")),
    ("AIza", 35, ALNUM),
]


@pytest.mark.parametrize(("prefix", "length", "alphabet"), VENDORS)
@pytest.mark.parametrize("around", ["{}", "try {}, then stop", "Client('{}')", "one\\n{}\\nthree", "a%20{}"])
def test_a_vendors_token_needs_no_name(prefix, length, alphabet, around):
    assert redact(around.format(prefix + Fake(prefix).chars(length, alphabet))) == around.format(MASK)


def test_a_jwt_goes_whole():
    fake = Fake(1)
    assert redact(f"got eyJ{fake.chars(30)}.eyJ{fake.chars(50)}.{fake.chars(43)} back") == f"got {MASK} back"


@pytest.mark.parametrize("label", ["PRIVATE KEY", "RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"])
@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\\n", "\n    ", "\n+", "\n    12→", " "])
@pytest.mark.parametrize("is_cut", [False, True])
def test_a_private_key_goes_however_it_is_printed(label, line_break, is_cut):
    fake = Fake(label)
    body = [fake.chars(64, ALNUM + "+/") for _ in range(6)]
    lines = ["before", f"-----BEGIN {label}-----", *body, *([] if is_cut else [f"-----END {label}-----", "after"])]
    stored = redact(line_break.join(lines))
    assert [line for line in lines if line not in stored] == body


def test_a_certificate_stays():
    text = f"-----BEGIN CERTIFICATE-----\n{Fake(1).chars(64)}\n-----END CERTIFICATE-----\n"
    assert redact(text) == text


@pytest.mark.parametrize("line", ["DB_PASSWORD={}\n", "password = {}\n", "  password: {}\n", "mysql -p'{}' shop"])
def test_the_signs_in_a_generated_password_are_hardly_ever_taken_for_code(line):
    fake = Fake(line)
    passwords = [fake.chars(16, ALNUM + "!#$%&()*+,-./:=?@[]^_{|}~") for _ in range(1000)]
    assert sum(password[5:11] in redact(line.format(password)) for password in passwords) <= 10
