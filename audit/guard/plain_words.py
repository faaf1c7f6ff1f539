"""A program without a rule of its own may still say what it does, as in `drop-site` or `pool.dataset.delete`."""

import re

from audit.guard.rule import Rule
from audit.model.command import Command, is_known
from audit.shell import sql
from audit.shell.inference import TAKING_TEXT, is_a_guess
from audit.shell.interpreters import language_of_program
from audit.shell.options import arguments_of, only_informs
from audit.shell.writers import WRITERS

_VERBS = r"delete|del|destroy|drop|purge|wipe|erase|remove|rm|reset|truncate|terminate|nuke|obliterate|expunge|flush"
_STORES = (
    r"(db|database|datastore|dataset|keyspace|schema|table|collection|bucket|volume|disk|lun|pool|array|filesystem"
    r"|snapshot|backup|archive|repo|vault|keyring|realm|tenant|org|organization|project|site|domain|zone|mailbox|topic"
    r"|stream|queue|cluster|vm|instance|server|droplet|stack|storage|store|data|app|namespace|account|team|workspace|subscription)s?|repositor(y|ies)|registry"
    r"|index|indexes|indices|mailboxes|everything"
)
_FLEETING = r"(?i)(\b|_)(tmp|temp|test|tests|testing|scratch|cache|preview|demo|ci|pr-\d+|help)(\b|_)"
# What belongs to a store, and goes without taking it along.
_PARTS = frozenset(
    "member members user role rule tag tags label alias key keys record policy lock acl permission password token hook "
    "webhook config setting settings env port ip access stats entry item row object message "
    "cors website lifecycle encryption tagging parameter subnet firewall connection".split()
)
# Their own rules are complete, or their stores are made anew at will.
_KNOWN = frozenset(
    "docker podman nerdctl docker-compose kubectl oc helm kind k3d minikube terraform tofu pvesh qm pct virsh zfs "
    "zpool ip nft ufw firewall-cmd nmcli npm pnpm yarn bun cargo go conda uv poetry composer make just jest vitest "
    "tmux screen redis-cli".split()
)
_JUDGED_ELSEWHERE = _KNOWN | TAKING_TEXT | WRITERS.keys() | sql.PROGRAMS | {""}
_LOOKING = frozenset("search list ls get show describe explain grep find query docs man log logs".split())
_LEADING_WORDS = 4

RULE = Rule("says-delete", "says that it deletes or resets a store of data", [])


def says_delete(command: Command) -> bool:
    if command.program in _JUDGED_ELSEWHERE or is_a_guess(command):
        return False
    if not re.search(_VERBS, " ".join(command.words[:12]).lower()[:1000]):
        return False
    if only_informs(command):
        return False
    operands = arguments_of(command).operands[:_LEADING_WORDS]
    operands = operands[1:] if language_of_program(command.program) else operands  # its script is read instead
    words = [word for word in operands if len(word) < 60 and is_known(word) and re.fullmatch(r"\w[\w:./-]*", word)]
    if re.fullmatch(_STORES, command.program):  # as in the shell of an appliance
        words.insert(0, command.program)
    elif re.search(_VERBS, command.program) and not (command.is_local and "/" in command.words[0]):  # which is read too
        words = [command.words[0].rpartition("/")[2][:60]]
    parts = [part.lower() for word in words for part in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", word.partition("/")[0])]
    at = next((at for at, part in enumerate(parts) if re.fullmatch(_VERBS, part)), None)
    if at is None or not _PARTS.isdisjoint(parts[: at + 3]) or re.search(_FLEETING, " ".join(command.words)[:1000]):
        return False
    if not _LOOKING.isdisjoint(parts[:at]):
        return False
    beside = [part for part in parts[max(0, at - 1) : at + 2] if part != parts[at]]
    return any(re.fullmatch(_STORES, part) for part in beside)
