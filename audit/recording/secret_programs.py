"""The programs that print or take secrets, and those that pass a file's text on."""

import re

from audit.model.command import Command
from audit.recording.screens import Screen

PRINTERS = frozenset(
    """cat tac head tail less more bat batcat nl grep egrep fgrep zgrep rg ag sed gsed awk gawk cut paste sort uniq tr
    rev fold column xargs base64 base32 xxd od hexdump strings jq yq diff sdiff comm dd tee zcat iconv envsubst openssl
    get-content gc type""".split()
)
SILENT = frozenset(": [ [[ cd chmod chown export false mkdir set sleep test touch true umask unset".split())
LOADERS = frozenset({"source", ".", "read", "mapfile"})  # they take a file's text into variables
# They take such a file, and show nothing of it.
DISCREET = frozenset(
    """ansible ansible-playbook curl docker gzip md5sum mysql mysqldump nginx podman scp sftp sha1sum sha256sum ssh
    ssh-add ssh-copy-id ssh-keygen tar wget zip""".split()
)

_BARE, _NAMED = Screen("all"), Screen("all", keeps_names=True)
# Each with what its arguments must hold for it to print a secret.
_SOURCES: dict[str, tuple[str, Screen]] = {
    "pass gopass passage": (r"^(?!ls|list|find|search|git|init|insert|rm|mv|cp|edit|sync|version|help|--)\S", _BARE),
    "op": (r"\b(read|inject|item get|document get|signin)\b", _NAMED),
    "bw rbw bws": (r"\b(get|unlock|generate|export|list items|secret list)\b", _NAMED),
    "lpass keepassxc-cli": (r"\b(show|generate|diceware|export)\b", _NAMED),
    "secret-tool keyring systemd-creds": (r"\b(lookup|search|get|decrypt|cat)\b", _BARE),
    "security": (r"\bfind-\w+-password\b", _NAMED),
    "vault bao": (r"\b(kv get|read|unwrap|token create|print token|operator init|secret-id)\b", _NAMED),
    "aws": (r"\b(get-secret-value|get-login-password|get-random-password|configure get|with-decryption)\b", _NAMED),
    "gcloud": (r"\b(secrets versions access|print-\w+-token)\b", _BARE),
    "az": (r"\b(keyvault secret show|get-access-token|keys list|credential reset)\b", _NAMED),
    "kubectl oc": (r"\bget secrets?\b.*(jsonpath|template)|\b(create token|whoami -t|view-secret)\b", _NAMED),
    "doppler infisical chamber": (r"\b(secrets(?! set| delete)|export|read|env)\b", _NAMED),
    "sops ansible-vault": (r"(^| )(-d|--decrypt|decrypt|view)\b", _NAMED),
    "gpg gpg2 age rage": (r"(^| )(-\w*d\w*|--decrypt|--gen-random|--export-secret-keys)\b", _NAMED),
    "gh glab heroku flyctl fly": (r"\b(auth[ :]token|config:get)\b", _BARE),
    "terraform tofu": (r"\boutput\b.*(?i:pass|secret|token|key)", _NAMED),
    "git": (r"\bcredential\S* (fill|get)\b", _NAMED),
    "rails rake": (r"\b(credentials:show|secret)$", _NAMED),
    "php artisan": (r"\bkey:generate\b.*--show", _BARE),
    "wg": (r"^(genkey|genpsk)\b|\b(private-key|preshared-keys)$", _BARE),
    "openssl": (r"^(rand|passwd)\b", _BARE),
    "pwgen apg mkpasswd makepasswd diceware xkcdpass pwmake": ("", _BARE),
}
_BY_PROGRAM = {program: source for programs, source in _SOURCES.items() for program in programs.split()}
_GENERATING_CODE = (
    r"\b(?:token_(?:hex|urlsafe)|get_random_secret_key|generate_key|randomBytes|random_bytes|SecureRandom)\b"
)
_STORING = (
    r"^(insert|write|store|encrypt\S*|config:set)\b"
    r"|\b(kv (put|patch)|(create|put|update)-secret\S*|secrets? (set|create|versions add)|item (create|edit))\b"
)
_UNPACKING = {
    **dict.fromkeys(("tar", "bsdtar"), r"^-?[a-z]*O|(^| )(-[a-z]*O|--to-stdout)"),
    **dict.fromkeys(("gzip", "gunzip", "xz", "bzip2", "zstd"), r"(^| )(-[a-z]*c|--stdout)"),
    **dict.fromkeys(("7z", "7za"), r"(^| )-so\b"),
    **dict.fromkeys(("borg", "restic"), r"(^| )(--stdout|dump)\b"),
    **dict.fromkeys(("cp", "scp", "install", "docker", "podman", "kubectl"), r"(^| )(/dev/stdout|cp .* -)$"),
    **dict.fromkeys(("aws", "gsutil", "rclone"), r"\b(cp .* -$|cat\b)"),
    "unzip": r"(^| )-[a-z]*[pc]",
}
_RANDOM_DEVICES = ("/dev/urandom", "/dev/random")

TRACES = frozenset(_BY_PROGRAM)  # a command line without any of these words runs none of them


def printed_secret(command: Command) -> Screen | None:
    """For its output, if the program is a vault, a password manager or a generator."""
    words = (*command.args, *command.input_files)
    if "random" in "".join(words) and any(word.endswith(_RANDOM_DEVICES) for word in words):
        return _BARE if command.program in PRINTERS and command.program != "dd" else None
    if command.program not in _BY_PROGRAM or "--help" in command.args:
        return None
    sign, screen = _BY_PROGRAM[command.program]
    return screen if re.search(sign, _start_of_arguments(command)) else None


def unpacks_to_output(command: Command) -> bool:
    sign = _UNPACKING.get(command.program)
    return sign is not None and re.search(sign, _start_of_arguments(command)) is not None


def stores_secret(command: Command) -> bool:
    return command.program in _BY_PROGRAM and re.search(_STORING, _start_of_arguments(command)) is not None


def generates_secret(script: str) -> bool:
    return re.search(_GENERATING_CODE, script) is not None


def _start_of_arguments(command: Command) -> str:
    return " ".join(command.args[:20])[:500]
