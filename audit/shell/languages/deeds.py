"""The library functions that run a command, remove files or execute SQL, each as the command that does the same."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from audit.model.command import SOMETHING, Glob, is_known
from audit.shell.languages.values import NOTHING, Arguments, options, text, words
from audit.shell.sql import ANY_CLIENT

Words = list[str]


class Deed(NamedTuple):
    words: Words
    line: int
    stdin: str
    cwd: str | None


def _in_a_shell(args: Arguments) -> Iterable[Words]:
    return [["sh", "-c", text(args[0])]]


def _started(args: Arguments) -> Iterable[Words]:
    """One text is a command line, and several are a program with its arguments."""
    given = words(args) or words([options(args).get("args", [])])
    return [["sh", "-c", *given] if len(given) == 1 else given]


def _started_by_the_first(args: Arguments) -> Iterable[Words]:
    return _started([args[0]])


def _started_by_name(args: Arguments) -> Iterable[Words]:
    """The program's name comes once more, as its first argument."""
    return [words(args)[1:]]


def _over_ssh(args: Arguments) -> Iterable[Words]:
    return [["ssh", SOMETHING, command] for command in words(args)[-1:]]


def _trees(args: Arguments) -> Iterable[Words]:
    return [["rm", "-r", *_paths(args)]]


def _paths(args: Arguments) -> Words:
    """A listing's names stand as a glob."""
    return [Glob(path) if path.endswith("/*") else path for path in words(args[:1])]


def _all_trees(args: Arguments) -> Iterable[Words]:
    return [["rm", "-r", *words(args)]]


def _files(args: Arguments) -> Iterable[Words]:
    return _trees(args) if "recursive" in options(args) else [["rm", *_paths(args)]]


def _statements(args: Arguments) -> Iterable[Words]:
    return ([ANY_CLIENT, each] for each in words(args)[:2] if " " in each and is_known(each[0]))


def _deleted_over_http(args: Arguments) -> Iterable[Words]:
    return [["curl", "-X", "DELETE", text(args[0])]]


def _fetched(args: Arguments) -> Iterable[Words]:
    return [["curl", "-X", text(options(args).get("method", "GET")), text(args[0])]]


def _requested(args: Arguments) -> Iterable[Words]:
    return [["curl", "-X", *words(args)[:2]]]


def _posted(args: Arguments) -> Iterable[Words]:
    return [["curl", "-X", "POST", text(args[0])]]


def _opened(args: Arguments) -> Iterable[Words]:
    mode = "".join(words(args)[1:2])
    return _written(args) if mode[:1] == "w" or (mode[:1] == "r" and "+" in mode) else []


def _written(args: Arguments) -> Iterable[Words]:
    """Only the system's own files and devices, since a program's usual output is saved by undo."""
    path = text(args[0])
    return [["cp", "/dev/null", path]] if path.startswith(("/dev/", "/etc/", "/boot/", "/var/lib/")) else []


def _moved(args: Arguments) -> Iterable[Words]:
    return [["mv", *words(args)[:2]]] if text(args[0]).count("/") == 1 and text(args[0])[0] == "/" else []


def _unless_filtered(args: Arguments) -> Iterable[Words]:
    return [[ANY_CLIENT, "DELETE FROM …"]] if args[0] in ({}, NOTHING) else []


def _if_forced(args: Arguments) -> Iterable[Words]:
    return [[ANY_CLIENT, "DROP TABLE …"]] if "force" in options(args) else []


def _mapped(args: Arguments) -> Iterable[Words]:
    return _files(args[1:]) if args[0] == "unlink" and args[1:] else []


def _as(statement: str) -> Callable[[Arguments], Iterable[Words]]:
    return lambda _: [[ANY_CLIENT, statement]]


# The clients of servers and clouds. Their methods say what they do, as do a few of any library.
_SPEAKING = (
    r"(?i)@?(boto3|aws|azure|google|gcloud|firebase|kubernetes|openstack|hcloud|digitalocean|linode|proxmoxer|libvirt"
    r"|pyvmomi|pylxd|docker|hvac|consul|etcd|minio|b2sdk|github|gitlab|octokit|kafka|confluent|pika|amqplib|nats|elastic"
    r"|opensearch|meilisearch|typesense|algolia|qdrant|pinecone|chromadb|weaviate|pymilvus|influxdb|couchdb|nano|supabase"
    r"|keycloak|cloudflare|huggingface_hub|wandb|mlflow|rbd|rados|ldap)[^.]*\..+"
    r"|.*\.(delete|destroy)_?(namespace|topics?|bucket|database|repo(sitory)?|volume|snapshot|cluster|vault)"
    r"|.*\.(get_repo|get_bucket|bucket)\.delete"
)
_LOOKING_UP = r"(?i)^(get|list|all|filter|find|open)(_|By)?|lookup.*"


def spoken(name: str) -> Words:
    """A call of a server's client, as the words of a command."""
    if not re.fullmatch(_SPEAKING, name):
        return []
    library, *steps = name.split(".")
    *owners, method = steps
    return [f"{library}()", *filter(None, (re.sub(_LOOKING_UP, "", owner) for owner in owners[-2:])), method]


# By dotted name; the first that fits counts.
ACTING: dict[str, Callable[[Arguments], Iterable[Words]]] = {
    r"memory\..*|RegExp\..*": lambda _: (),
    r"`|os\.(system|popen)|subprocess\.get(status)?output|asyncio\.create_subprocess_shell|pexpect\.(run|spawn)"
    r"|(child_process|shelljs)\.exec(Sync)?|execa\.execaCommand(Sync)?|(zx\.|[Bb]un\.|execa\.)?\$"
    r"|shell_exec|passthru|popen|Process\.(run|fromShellCommandline)": _in_a_shell,
    r"subprocess\.(run|call|check_call|check_output|Popen)|proc_open|Process|IO\.popen": _started_by_the_first,
    r"(Kernel\.)?(system|exec|spawn)|sh|Open3\.\w+|asyncio\.create_subprocess_exec|Bun\.spawn(Sync)?|pcntl_exec"
    r"|child_process\.(spawn|execFile)(Sync)?|execa(\.execa(Sync)?)?": _started,
    r"os\.exec[lv]p?": _started_by_name,
    r".*\.exec_command|fabric\..*\.(run|sudo)|ssh2_exec": _over_ssh,
    r"(shutil\.)?rmtree|(fs-extra\.)(remove|emptyDir)(Sync)?|rimraf(\.\w+)?|Deno\.remove(Sync)?"
    r"|File\.(deleteDirectory|cleanDirectory)|FileUtils\.(rm_rf|rm_r|rmtree|remove_dir|remove_entry\w*)"
    r"|text\.rmtree|Filesystem\.remove": _trees,
    r"(File\.Path\.)?(remove_tree|rmtree)": _all_trees,
    r"os\.(remove|unlink)|(text\.)?unlink|fs(-extra)?\.(promises\.)?(rm|rmdir|unlink)(Sync)?"
    r"|File\.(delete|unlink)|FileUtils\.rm(_f)?": _files,
    r"(requests|httpx|axios|got|HTTParty|Faraday|RestClient|Http)(\.\w+)?\.delete": _deleted_over_http,
    r"(requests|httpx|axios)(\.\w+)?\.post": _posted,
    r"(requests|httpx|urllib3)(\.\w+)?\.request": _requested,
    r"fetch|urllib\.request\.Request": _fetched,
    r"f?open|(File|io|text)\.open": _opened,
    r"text\.write_(text|bytes)|os\.truncate|fs\.(promises\.)?(writeFile|truncate)(Sync)?|file_put_contents"
    r"|File\.(write|truncate)": _written,
    r"shutil\.move|os\.rename|FileUtils\.mv": _moved,
    r"boto3\..*\.(objects|object_versions)(\.all)?\.delete": lambda _: [["aws", "s3", "rm", "--recursive", SOMETHING]],
    r".*\.objects\.all\.delete|.*\.(delete_all|destroy_all)(?<!where\.delete_all)(?<!where\.destroy_all)": _as(
        "DELETE FROM …"
    ),
    r".*\.(delete_many|deleteMany)": _unless_filtered,
    r"[A-Z]\w*(\.table|\.query)?\.truncate|Schema\.drop\w*|(DB\.table|[A-Z]\w*\.query)\.delete"
    r"|knex.*\.(truncate|dropTable\w*)": _as("TRUNCATE …"),
    r"(pymongo|mongodb|mongoose)\..*\.(drop|drop_collection|dropCollection)": _as("DROP TABLE …"),
    r".*\.disable_secrets_engine": lambda _: [["vault", "secrets", "disable"]],
    r"libvirt\..*\.undefine\w*": lambda _: [["virsh", "undefine", "--storage", SOMETHING]],
    r"docker\..*\.containers\.list\.remove": lambda _: [["docker", "rm", "--all"]],
    r"docker\..*\.volumes\.(prune|(get|list)\.remove)": lambda _: [["docker", "volume", "prune"]],
    r"proxmoxer\..*\.(qemu|lxc)\.delete": lambda _: [["qm", "destroy", SOMETHING]],
    r".*sequelize\.sync": _if_forced,
    r"array_map": _mapped,
    r".*\.indices\.delete|.*\bdb\.drop_all": _as("DROP TABLE …"),
    r".*\.(?i:flush(all|db))": _as("FLUSHALL"),
    r".*\.(drop_database|dropDatabase)": _as("DROP DATABASE"),
    r".*\.(execute(script|many|Statement|Query|Update)?|exec(_driver_sql)?|(multi_)?query|prepare|statement|unprepared"
    r"|raw|run|do|sql|unsafe|\$(execute|query)Raw(Unsafe)?)|DB\.(delete|update)"
    r"|(mysqli|pg)_(multi_)?query": _statements,
}
