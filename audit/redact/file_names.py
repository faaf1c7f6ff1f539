"""Files whose name says that they hold secrets, whatever their text looks like."""

import os
import re
from fnmatch import translate
from functools import cache

_SETTINGS = """.env .env[._-]* *.env .envrc .dev.vars .my.cnf .npmrc .pypirc .s3cfg credentials *.tfvars"""
_KEYS = """*.pem *.key *.p12 *.pfx *.jks *.keystore *.kdbx *.ppk *.keytab id_rsa* id_dsa* id_ecdsa* id_ed25519*
    ssh_host_*_key .netrc .pgpass .htpasswd .git-credentials credentials.* .credentials.* secret secret.* secrets
    secrets.* .secret .secrets *.secret *.token *.pass *.password shadow shadow- gshadow gshadow- *.tfstate"""
# As in .vault-token, .vault_pass, password.txt and db_password.
_AFTER_ITS_CONTENT = (
    r"(?:.*[._-])?(?:pass(?:words?|wort|phrase)?|pw|token|secret|api[_-]?key)(?:[_-]?file)?(?:\.txt)?\Z"
)
_PLAIN_WORDS = ("pass", "pw", "token")  # by themselves they name programs, folders and much else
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
_OF_A_COPY = r"(?:~|[._-](?:bak|backup|old|orig|save|tmp|new)[\d._-]*)$"

SECRET_FOLDERS = frozenset({"secrets", ".secrets", ".ssh", ".gnupg", ".password-store"})


def has_secret_name(path: str) -> bool:
    *folders, name = path.lower().split("/")
    if not SECRET_FOLDERS.isdisjoint(folders):
        return True
    return name not in _PLAIN_WORDS and bool(
        _pattern(f"{_SETTINGS} {_KEYS}", _AFTER_ITS_CONTENT).match(_original(name))
    )


def holds_settings(path: str) -> bool:
    """Of a secret file: whether it gives its values names, as `.env` does."""
    name = _original(os.path.basename(path).lower())
    return name.endswith(_STRUCTURED) or bool(_pattern(_SETTINGS).match(name))


def is_mostly_harmless(path: str) -> bool:
    """Of a secret file: whether it is code, prose or public, with a secret here and there at most."""
    return path.endswith((*_CODE, ".pub")) or (os.path.basename(path) in _PUBLIC and "/.ssh/" in f"/{path}")


def _original(name: str) -> str:
    return re.sub(_OF_A_COPY, "", name)


@cache
def _pattern(globs: str, *expressions: str) -> re.Pattern[str]:
    return re.compile("|".join([*map(translate, globs.split()), *expressions]))
