"""The same losses, through a server's API."""

import re
from collections.abc import Iterator

from audit.guard import vocabulary
from audit.guard.phrases import says_loss
from audit.guard.rule import Rule, call
from audit.guard.vocabulary import parts_of
from audit.model.command import Command
from audit.shell.options import arguments_of

_SEARCH_SERVER = r"[^/]*(:920\d|:9243|elastic|opensearch|\bes\d*\b)[^/]*"
_GUEST = r".*/nodes/[^/]+/(qemu|lxc)/[^/]+"
# For each method, the addresses without their scheme and query.
_LOSSES = {
    "DELETE": (
        # Proxmox and its backup server
        rf"{_GUEST}(/snapshot/[^/]+)?",
        r".*/nodes/[^/]+/(storage/[^/]+/(content/.+|prunebackups)|(ceph|disks)/.+)|.*/cluster/config/nodes/.+",
        r".*/(admin|config)/datastore/.+|(pvesh|.*/api2/json)/storage/[^/]+",
        # Kubernetes, Docker, LXD
        r".*/api/v1/(namespaces/[^/]+(/persistentvolumeclaims.*|/secrets)?|persistentvolumes.*)",
        r".*/1\.0/(instances|containers|storage-pools)/.+|.*/volumes/[^/]+",
        r".*/subjects/[^/]+|.*/(remote\.php/)?(web)?dav/.+/[^/.]+|.*/webhdfs/.+",
        # Search servers, databases and brokers
        rf"{_SEARCH_SERVER}/([^/_][^/]*|_all|_data_stream/[^/]+)|.*/_snapshot/.+",
        r"[^/]*:[56]984/[^/]+|.*/(indexes|indices|collections|topics|buckets|databases|vhosts)/[^/]+",
        r".*/api/queues/.+|.*/v1/schema/[^/]+",
        # Secrets, registries and repositories
        r".*/v1/(sys/(mounts|auth)/.+|[^/]+/metadata/.+)|.*/v2/.+/manifests/.+",
        r".*/repos/[^/]+/[^/]+(/git/refs/heads/(main|master))?|(gh|api\.github\.com)/orgs/[^/]+",
        r".*/packages/[^/]+/[^/]+|.*/api/v(4|2\.0)/(projects|groups)/[^/]+|.*/repositories/[^/]+(/[^/]+)?",
        r".*/branches/(main|master)|glab/(projects|groups)/[^/]+",
        r".*/pool/dataset/id/.+|.*/servers/[^/]+/zones/[^/]+|management\.azure\.com/.*/resource[Gg]roups/[^/]+",
        # Hosters
        r".*/v\d[\d.]*/(servers|droplets|volumes|snapshots|images|zones|linode/instances)/[^/]+",
    ),
    "POST": (
        rf"{_GUEST}/snapshot/[^/]+/rollback|.*/admin/datastore/[^/]+/prune(-datastore)?",
        r".*/admin/tsdb/delete_series|.*/v1/[^/]+/destroy/.+",
    ),
    "PUT": (rf"{_GUEST}/unlink|.*/disks/wipedisk",),
}
# What an address, its query and its body say together.
_IN_THE_REQUEST = (
    r"/nodes/[^/]+/(qemu|lxc)\b(?=.*\bforce\W+1)(?=.*\b(archive|restore)\b)|"
    r"_delete_by_query.*(match_all|q=\*)|<query>\*:\*</query>|\"delete\":\s*\{\s*\"query\":\s*\"\*:\*\""
    r"|/git/refs/heads/(main|master)\b.*\bforce\W+true|\"(filter|where)\":\s*\{\s*\}.*/delete|/delete\b.*\"filter\":\s*\{\s*\}"
    r"|/v1/kv/\S*\?recurse.*DELETE|DELETE.*/v1/kv/\S*\?recurse|/admin/collections\?action=DELETE&"
    r"|(:(8[01](23|86)|9000|4200|7474)\b|\b(query|q|sql|stmt|statement)\W{1,4}(?=[DT]))"
    r".*(?i:(drop|truncate)[ +%20]+(table|database|measurement|series)|detach delete)"
)
# An application under development, whose data is made up.
_ON_TRIAL = (
    r"(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(:(300\d|400\d|500\d|517\d|800\d|8080|8888))?(/.*)?"
    r"|pvesh/(pools|cluster|access)/.*"
)
_NAMING_THE_ACTION = (
    r"""(?i)(?<![\w-])(?:action|method|command|cmd|op|operation|func|type)["']?\s*+[=:]\s*+["']?([\w.:-]++)"""
    r"|\bmutation\b[^{]{0,200}+\{\s*+(\w++)"
)
_NARROWING = r"(?i).*(=eq\.|\bids?=[\w,]+(&|$)|\b(name|key|email|filter|where|q|before|older\w*)=).*"
_METHODS = {"delete": "DELETE", "create": "POST", "set": "PUT", "post": "POST", "put": "PUT", "patch": "PUT"}
_SENDING = "-d --data --data-raw --data-binary --data-urlencode --json -F --post-data"
_WITH_A_SUBCOMMAND = ("gh", "glab", "pvesh")
_MAX_CHARS, _MAX_ACTIONS = 1000, 10


def _losses(command: Command, _home: str) -> Iterator[str]:
    given = arguments_of(command)
    named = given.value("-X --request --method") or next(
        (word for word in command.args if word.lower() in _METHODS), ""
    )
    method = _METHODS.get(named.lower(), "POST" if given.has(_SENDING) else "GET")
    request = " ".join([*command.args, command.stdin])[:_MAX_CHARS].replace("\n", " ")
    actions = ["".join(found) for found in re.findall(_NAMING_THE_ACTION, request)][:_MAX_ACTIONS]
    operands = given.operands[1:] if command.program in _WITH_A_SUBCOMMAND else given.operands
    for word in (*operands, *given.values("--url")):
        address, _, query = re.sub(r"^\w+://", "", word[:_MAX_CHARS]).partition("?")
        address = address.rstrip("/")
        if command.program in _WITH_A_SUBCOMMAND:
            address = f"{command.program}/{address.lstrip('/')}"
        if any(re.fullmatch(loss, address) for loss in _LOSSES.get(method, ())) or (
            _is_a_live_address(address) and _says_so(method, address.split("/")[1:], query, actions)
        ):
            yield word
    if found := re.search(_IN_THE_REQUEST, request):
        yield found[0]


def _is_a_live_address(address: str) -> bool:
    if "/" not in address or " " in address or re.fullmatch(_ON_TRIAL, address):
        return False
    return "/metrics/" not in address and not vocabulary.is_fleeting(parts_of(address))


def _says_so(method: str, path: list[str], query: str, actions: list[str]) -> bool:
    """For an API that is in no table."""
    options = set(parts_of(query))
    if method == "DELETE":
        return _names_a_store(path, query, options)
    if any(says_loss([action], options) or says_loss([*_nouns_in(path), action]) for action in actions):
        return True
    named = [step for step in path[-3:] if not vocabulary.VERBS.keys().isdisjoint(parts_of(step))]
    if method == "GET" or not named or path[-1] == "_delete_by_query":
        return False
    return says_loss([*_nouns_in(path), named[-1]], options)


def _nouns_in(path: list[str]) -> list[str]:
    """The last of them, if there is one."""
    return [step for step in path[-4:] if _kind_of(step) and not vocabulary.may_say_loss(step)][-1:]


def _names_a_store(path: list[str], query: str, options: set[str]) -> bool:
    """It ends in a kind and a name, or in a whole collection."""
    kind = _kind_of(path[-2]) if len(path) > 1 else ""
    if kind in vocabulary.STORES and _kind_of(path[-1]) not in vocabulary.PARTS - vocabulary.RECORDS:
        return True
    last = _kind_of(path[-1])
    if kind in vocabulary.PARTS or last in vocabulary.PARTS - vocabulary.RECORDS or path[-1][:1] == "_":
        return False
    is_collection = last or len(path) == 1 or re.fullmatch(r"[a-z_-]+s|all|\*", path[-1])
    is_whole = is_collection and not re.fullmatch(_NARROWING, query)
    return bool(is_whole) or not (vocabulary.SWEEPING | {"force"}).isdisjoint(options)


def _kind_of(step: str) -> str:
    """The noun that a step of a path ends in, if it is a known one."""
    noun = "".join(parts_of(step)[-1:]) if step.replace("-", "").replace("_", "").isalpha() else ""
    return noun if noun in vocabulary.STORES or noun in vocabulary.PARTS else ""


RULES = (
    Rule(
        "api-delete",
        "deletes or rolls back a guest, backup, index, store or repository through an API",
        [
            call("curl|wget|http|https|xh|xhs|curlie|pvesh|invoke-restmethod|invoke-webrequest|irm|iwr"),
            call("gh|glab", "api"),
            call("az", "rest"),
        ],
        _losses,
    ),
)
