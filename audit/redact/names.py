"""Which names announce a secret: whole words, in any spelling."""

import re
from collections.abc import Iterable, Mapping
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import Any


class Secrecy(IntEnum):
    NONE = 0
    IF_RANDOM = 1  # `key` may hold "ui.theme" or forty random characters
    LIKELY = 2  # `auth_code` holds a secret, but in code `TOKEN_COMMENT` does not
    ALWAYS = 3


_WORD = r"[A-Z]+(?![a-z])|[A-Z]?[a-zà-ÿ]+|\d+|[^\W_]+"
_MAX_NAME_CHARS = 200

# These count at the end of a longer word too, as in PGPASSWORD and authtoken.
_ENDINGS = tuple("password passwd passphrase passwort kennwort secret token apikey credential".split())
_WORDS = {
    *"pass pw pwd passcode auth authorization bearer psk cookie creds passwords secrets credentials apikeys".split(),
    *"dbpass dbpw dbpwd sshpass adminpass rootpass userpass bindpass smtppass storepass keypass authpass".split(),
    *"requirepass masterauth rootpw bindpw privatekey privkey secretkey accesskey accountkey presharedkey".split(),
    *"authkey authtok masterkey".split(),
}
_KINDS_OF_KEY = set("api private secret access account shared preshared master encryption signing license".split())
_KINDS_OF_KEY |= set("client auth app unseal recovery subscription jwt hmac aes cipher crypt nonce".split())
_DOUBTFUL = set("key keys tokens sig signature salt passwordsalt hmac jwt sessionid phpsessid jsessionid".split())
_TELLING_AT_THE_END = {"salt", "pepper", "pat"}  # as in NONCE_SALT and GITHUB_PAT; alone they are ordinary words
_RUN_TOGETHER = r"(?!(?:by|com|encom|sur|tres|over|under|multi|ask|get|proxy)pass)\w{2,}(?:pass|pwd?)"  # as in FTPPASS
_AMBIGUOUS = {"auth", "authorization", "bearer", "cookie", "token", "pw", "credential", "credentials", "secrets"}

# At the end of a name, these change nothing: `token_value` and `TOKEN_2` are tokens.
_FILLERS = set("value data string str plain raw hash b base hex prod production staging dev test old new".split())
# After a secret word, these say that the value is about the secret and is not the secret.
_ABOUT = {
    *"count total length len size limit min max usage used budget type kind name names file files path dir".split(),
    *"url uri endpoint host port user username method mode scheme provider policy algorithm format id".split(),
    *"enabled required stdin env command cmd helper prompt label field expires expiry expiration ttl timeout".split(),
    *"lifetime at authentication sock socket through rate ref arn version num index days age encryption".split(),
    *"error message hint placeholder regex pattern class driver backend engine store manager status strength".split(),
    *"time reset changed hashers validators rounds location source header prefix domain input column attribute".split(),
    "maps",
}
# Before one, these do: `proxy_pass` is an address, and a `cache_key` opens nothing.
_HARMLESS = {(word, "pass") for word in "proxy fastcgi uwsgi scgi grpc memcached first second last render".split()}
_HARMLESS |= {
    (word, key)
    for word in "cache idempotency primary foreign sort partition object recv host gpg pub rsa".split()
    for key in ("key", "keys")
}
_NAMING_KEYS = ("name", "key", "Name", "Key", "ParameterKey")
_VALUE_KEYS, _DATA_KEYS = ("value", "Value", "ParameterValue"), ("data", "stringData")

_ANCHORS = "pass pw secret token key auth bearer cred cookie psk kennwort sig salt hmac jwt sessid sessionid".split()
_ANCHORS += ["pepper", *(f"pat{end}" for end in "=: \"'`")]


def words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(_WORD, name)]


class Names:
    def __init__(self, own: Iterable[str]) -> None:
        self._own = {"".join(words(name)) for name in own}
        self.anchors = [*_ANCHORS, *(words(name)[0] for name in own)]
        self.secrecy = lru_cache(maxsize=2048)(self._secrecy)

    def in_object(self, key: str, fields: Mapping[str, Any]) -> Secrecy:
        """Also for what its siblings mark as secret, like the `value` of `{"name": "DB_PASSWORD", "value": …}`."""
        if key in _VALUE_KEYS:
            if "full-tokenid" in fields or fields.get("Type") == "SecureString" or fields.get("sensitive") is True:
                return Secrecy.ALWAYS
            key = next((name for each in _NAMING_KEYS if isinstance(name := fields.get(each), str)), key)
        elif key in _DATA_KEYS and fields.get("kind") == "Secret":
            return Secrecy.ALWAYS
        return self.secrecy(key[-_MAX_NAME_CHARS:])

    def is_never_secret(self, key: str) -> bool:
        return key not in _VALUE_KEYS + _DATA_KEYS and not self.in_object(key, {})

    def _secrecy(self, name: str) -> Secrecy:
        if not self._own and not _has_an_anchor(name):
            return Secrecy.NONE
        parts = words(name)
        runs = ("".join(parts[start:end]) for end in range(len(parts) + 1) for start in range(end))
        if self._own and not self._own.isdisjoint(runs):
            return Secrecy.ALWAYS
        while parts and (parts[-1] in _FILLERS or parts[-1].isdigit()):
            parts.pop()
        if not parts or name == "OLDPWD" or "public" in parts or tuple(parts[-2:]) in _HARMLESS:
            return Secrecy.NONE
        telling = [word for before, word in pairwise(["", *parts]) if _is_secret(before, word)]
        ends_tellingly = len(parts) > 1 and (parts[-1] in _TELLING_AT_THE_END or parts[-3:] == ["logged", "in", "key"])
        if not telling and (ends_tellingly or re.fullmatch(_RUN_TOGETHER, parts[-1])):
            return Secrecy.LIKELY
        if not telling:
            return Secrecy.IF_RANDOM if parts[-1] in _DOUBTFUL else Secrecy.NONE
        if parts[-1] in _ABOUT:
            return Secrecy.IF_RANDOM
        return Secrecy.LIKELY if parts[-1] != telling[-1] and _AMBIGUOUS.issuperset(telling) else Secrecy.ALWAYS


def _has_an_anchor(name: str) -> bool:
    return any(map(name.lower().__contains__, (*_ANCHORS, "pat")))


def _is_secret(before: str, word: str) -> bool:
    return word in _WORDS or word.endswith(_ENDINGS) or (word in ("key", "keys") and before in _KINDS_OF_KEY)
