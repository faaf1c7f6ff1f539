"""Files whose name says that they hold secrets, whatever their text looks like."""

import os
import re
from fnmatch import translate
from functools import cache

_SECRET_NAMES = """.env .env[._-]* *.env .envrc *.pem *.key *.p12 *.pfx *.jks *.keystore *.kdbx *.ppk *.keytab
    id_rsa* id_dsa* id_ecdsa* id_ed25519* ssh_host_*_key .netrc .pgpass .my.cnf .htpasswd .npmrc .pypirc
    .git-credentials credentials credentials.* .credentials.* secret secret.* secrets secrets.* *.secret
    shadow shadow- gshadow gshadow- *.tfstate *.tfvars""".split()
_SECRET_FOLDERS = ("secrets", ".secrets", ".ssh", ".gnupg")
_OF_A_COPY = r"(?:~|[._-](?:bak|backup|old|orig|save|tmp|new)[\d._-]*)$"


def has_secret_name(path: str) -> bool:
    folder, name = os.path.split(path.lower())
    return os.path.basename(folder) in _SECRET_FOLDERS or bool(_secret_names().match(re.sub(_OF_A_COPY, "", name)))


@cache
def _secret_names() -> re.Pattern[str]:
    return re.compile("|".join(map(translate, _SECRET_NAMES)))
