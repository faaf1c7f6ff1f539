"""Which names announce a secret: whole words, in any spelling."""

import re
from collections.abc import Iterable, Mapping
from enum import IntEnum
from functools import lru_cache
from typing import Any


class Secrecy(IntEnum):
    NONE = 0
    IF_RANDOM = 1  # `key` may hold "ui.theme" or forty random characters
    ALWAYS = 2


_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-zà-ÿ]+|\d+|[^\W_]+")
_MAX_NAME_CHARS = 200

# These count at the end of a longer word too, as in PGPASSWORD and authtoken.
_ENDINGS = tuple("password passwd passphrase passwort kennwort secret token apikey credential".split())
_WORDS = {
    *"pass pw pwd passcode auth authorization bearer psk cookie creds dbpass sshpass".split(),
    *"requirepass masterauth rootpw bindpw storepass keypass passwords secrets credentials apikeys".split(),
    *"privatekey secretkey accesskey accountkey presharedkey authkey".split(),
}
_PAIRS = {(word, "key") for word in "api private secret access account shared preshared master encryption".split()}
_PAIRS |= {(word, "key") for word in "signing license client".split()}
_DOUBTFUL = set("key keys tokens sig signature salt hmac sessionid phpsessid jsessionid".split())

# After a secret word, these say that the value is about the secret and is not the secret.
_ABOUT = {
    *"count total length len size limit min max usage used budget type kind name names file files path dir".split(),
    *"url uri endpoint host port user username method mode scheme provider policy algorithm format".split(),
    *"enabled required stdin env command cmd helper prompt label field expires expiry expiration ttl timeout".split(),
    *"lifetime at authentication sock socket through rate ref".split(),
}
_NAMING_KEYS = ("name", "key", "Name", "Key")

ANCHORS = "pass pw secret token key auth bearer cred cookie psk kennwort sig salt hmac sessi".split()


def words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


def looks_random(value: str) -> bool:
    """Long, with no blank, and with a run that mixes letters and digits, as words and paths do not."""
    if len(value) < 16 or value.startswith("/") or " " in value:
        return False
    return any(not run.isalpha() and not run.isdigit() for run in re.findall(r"[A-Za-z0-9]{12,}", value))


class Names:
    def __init__(self, own: Iterable[str]) -> None:
        self._own = {"".join(words(name)) for name in own}
        self.anchors = [*ANCHORS, *(words(name)[0] for name in own)]
        self.secrecy = lru_cache(maxsize=2048)(self._secrecy)

    def in_object(self, key: str, fields: Mapping[str, Any]) -> Secrecy:
        """Also for the `value` of `{"name": "DB_PASSWORD", "value": …}`."""
        if key in ("value", "Value"):
            if "full-tokenid" in fields:
                return Secrecy.ALWAYS
            key = next((name for each in _NAMING_KEYS if isinstance(name := fields.get(each), str)), key)
        return self.secrecy(key[-_MAX_NAME_CHARS:])

    def _secrecy(self, name: str) -> Secrecy:
        parts = words(name)
        runs = ("".join(parts[start:end]) for end in range(len(parts) + 1) for start in range(end))
        if self._own and not self._own.isdisjoint(runs):
            return Secrecy.ALWAYS
        if not parts or name in ("PWD", "OLDPWD") or "public" in parts or parts[-2:] == ("proxy", "pass"):
            return Secrecy.NONE
        is_secret = any(word in _WORDS or word.endswith(_ENDINGS) for word in parts)
        if is_secret or not _PAIRS.isdisjoint(zip(parts, parts[1:], strict=False)):  # noqa: RUF007
            return Secrecy.IF_RANDOM if parts[-1] in _ABOUT else Secrecy.ALWAYS
        return Secrecy.IF_RANDOM if parts[-1] in _DOUBTFUL else Secrecy.NONE
