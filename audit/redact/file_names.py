"""Files whose name says that they hold secrets, whatever their text looks like."""

import os
from functools import lru_cache
from typing import NamedTuple

from audit.model.patterns import LazyPattern


class _Names(NamedTuple):
    whole: frozenset[str]
    starts: tuple[str, ...]
    ends: tuple[str, ...]

    @classmethod
    def of(cls, globs: str) -> "_Names":
        """Each has a `*` at one end at most."""
        words = globs.split()
        starts = tuple(word[:-1] for word in words if word.endswith("*"))
        return cls(frozenset(words), starts, tuple(word[1:] for word in words if word.startswith("*")))

    def match(self, name: str) -> bool:
        return name in self.whole or name.startswith(self.starts) or name.endswith(self.ends)


_SETTINGS = _Names.of(".env.* .env_* .env-* *.env .envrc .dev.vars .my.cnf .npmrc .pypirc .s3cfg credentials *.tfvars")
_KEYS = _Names.of(
    """*.pem *.key *.p12 *.pfx *.jks *.keystore *.kdbx *.ppk *.keytab id_rsa* id_dsa* id_ecdsa* id_ed25519* .netrc
    ssh_host_rsa_key ssh_host_dsa_key ssh_host_ecdsa_key ssh_host_ed25519_key .pgpass .htpasswd .git-credentials
    credentials.* .credentials.* secret secret.* secrets secrets.* .secrets shadow shadow- gshadow gshadow- *.tfstate"""
)
# The last word of a name such as .vault-token, .vault_pass, password.txt or db_password.
_TELLING_WORDS = ("password", "passwords", "passwort", "passphrase", "secret", "apikey", "api_key", "api-key")
_TELLING_ENDS = tuple(sign + word for sign in "._-" for word in (*_TELLING_WORDS, "pass", "pw", "token"))
_STRUCTURED = (".cnf", ".conf", ".ini", ".json", ".properties", ".toml", ".yaml", ".yml", ".tfstate")
_CODE = (
    ".py",
    ".js",
    ".ts",
    ".tsx",
    ".go",
    ".rs",
    ".rb",
    ".java",
    ".kt",
    ".cs",
    ".c",
    ".h",
    ".php",
    ".sh",
    ".md",
    ".rst",
)
_PUBLIC = ("authorized_keys", "known_hosts", "config")  # of `.ssh`
_OF_A_COPY = LazyPattern(r"(?:~|[._-](?:bak|backup|old|orig|save|tmp|new)[\d._-]*)$")

SECRET_FOLDERS = frozenset({"secrets", ".secrets", ".ssh", ".gnupg", ".password-store"})


def has_secret_name(path: str) -> bool:
    *folders, name = path.lower().split("/")
    if not SECRET_FOLDERS.isdisjoint(folders):
        return True
    return _is_secret_file(name)


@lru_cache(maxsize=1024)
def _is_secret_file(name: str) -> bool:
    name = _original(name)
    stem = name.removesuffix(".txt").removesuffix("file").rstrip("_-")
    is_named_after_it = (
        stem in _TELLING_WORDS or stem.endswith(_TELLING_ENDS) or name in ("pass.txt", "pw.txt", "token.txt")
    )
    return is_named_after_it or _SETTINGS.match(name) or _KEYS.match(name)


def holds_settings(path: str) -> bool:
    """Of a secret file: whether it gives its values names, as `.env` does."""
    name = _original(os.path.basename(path).lower())
    return name.endswith(_STRUCTURED) or _SETTINGS.match(name)


def is_mostly_harmless(path: str) -> bool:
    """Of a secret file: whether it is code, prose or public, with a secret here and there at most."""
    return path.endswith((*_CODE, ".pub")) or (os.path.basename(path) in _PUBLIC and "/.ssh/" in f"/{path}")


def _original(name: str) -> str:
    copy = _OF_A_COPY.search(name)
    return name[: copy.start()] if copy else name
