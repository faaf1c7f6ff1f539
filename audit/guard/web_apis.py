"""The same losses, through a server's API."""

import re
from collections.abc import Iterator

from audit.guard.rule import Rule, call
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
        r".*/(realms|tenants|datasets|datastores|mailboxes|backups|vms|clusters|instances|streams|subjects)/[^/]+",
        r"(?!localhost|127\.|gh/|pvesh/).*/(projects|organizations|orgs|workspaces|apps|sites|domains|stacks|dbs)/[^/]+",
        r"(?!localhost|127\.).*/(users|customers|orders|accounts|documents|records|files|messages|all)",
        # Search servers, databases and brokers
        rf"{_SEARCH_SERVER}/([^/_][^/]*|_all|_data_stream/[^/]+)|.*/_snapshot/.+",
        r"[^/]*:[56]984/[^/]+|.*/(indexes|indices|collections|topics|buckets|databases|vhosts)/[^/]+",
        r".*/api/queues/.+|.*/v1/schema/[^/]+",
        # Secrets, registries and repositories
        r".*/v1/(sys/(mounts|auth)/.+|[^/]+/metadata/.+)|.*/v2/.+/manifests/.+",
        r".*/repos/[^/]+/[^/]+(/git/refs/heads/(main|master))?|(gh|api\.github\.com)/orgs/[^/]+",
        r".*/packages/[^/]+/[^/]+|.*/api/v(4|2\.0)/(projects|groups)/[^/]+|.*/repositories/[^/]+(/[^/]+)?",
        r"glab/(projects|groups)/[^/]+",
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
    r"|/v1/kv/\S*\?recurse.*DELETE|DELETE.*/v1/kv/\S*\?recurse|/admin/collections\?action=DELETE&"
    r"|:8[01](23|86)\b.*\b(?i:drop|truncate)[ +%20]+(?i:table|database|measurement)|\b(volumeDelete|deleteRepository)\("
)
_METHODS = {"delete": "DELETE", "create": "POST", "set": "PUT", "post": "POST", "put": "PUT"}
_SENDING = "-d --data --data-raw --data-binary --data-urlencode --json -F --post-data"
_MAX_CHARS = 1000


def _losses(command: Command, _home: str) -> Iterator[str]:
    given = arguments_of(command)
    named = given.value("-X --request --method") or next(
        (word for word in command.args if word.lower() in _METHODS), ""
    )
    method = _METHODS.get(named.lower(), "POST" if given.has(_SENDING) else "GET")
    for word in (*given.operands, *given.values("--url")) if method in _LOSSES else ():
        address = re.sub(r"^\w+://", "", word[:_MAX_CHARS]).partition("?")[0].rstrip("/")
        if command.program in ("gh", "glab", "pvesh"):
            address = f"{command.program}/{address.lstrip('/')}"
        if any(re.fullmatch(loss, address) for loss in _LOSSES[method]):
            yield word
    if found := re.search(_IN_THE_REQUEST, " ".join([*command.args, command.stdin])[:_MAX_CHARS].replace("\n", " ")):
        yield found[0]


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
