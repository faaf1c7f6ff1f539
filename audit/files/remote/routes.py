"""From the way that a command takes to a route, which keeps only the kind of each layer and its names."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from audit.files.remote.hops import NoRoute, checked
from audit.model.command import Command, Whereabouts
from audit.shell.hosts import host_name, remote_path
from audit.shell.options import Arguments, arguments_of, split, subcommand_of
from audit.shell.unwrapping import started_by
from audit.shell.valued_options import VALUED
from storage.route import Hop, Route

_REROUTING_SETTINGS = r"hostname|proxy\w+|controlpath|include|canonical\w+|tag"
_REROUTING = {  # options with which the same name may mean another machine
    "ssh": "-F -J -S",
    "sudo": "-R --chroot -h --host",
    "docker": "-H --host -c --context --config --connection --url -r --remote",
    "kubectl": "--kubeconfig --cluster -s --server -f --filename",
}


def route_to(place: Whereabouts) -> Route:
    """Of a command that runs behind ssh."""
    route: Route = ()
    for wrapper in reversed(list(wrappers_around(place))):
        name, leading, rest = subcommand_of(wrapper)
        if reach := next((start.reaches for start in started_by(wrapper) if start.reaches), None):
            route += _hops(name, reach, leading, rest, is_first=not route)
    return checked(route)


def route_of_copy(command: Command) -> Route:
    """To the destination of scp, rsync, `pct push` or `docker cp`."""
    outer, given = route_to(command.place), arguments_of(command)
    if command.program == "pct":
        return checked((*outer, Hop("pct", given.operands[1])))
    if command.program in ("docker", "podman"):
        _refuse(given, "docker")
        return checked((*outer, _container(command.program, given.operands[-1].partition(":")[0], user="0")))
    if outer or command.program not in _COPIERS:
        raise NoRoute(f"the hook does not follow {command.program} from there")
    return route_of_operand(command, given.operands[-1])


def route_of_operand(command: Command, word: str) -> Route:
    """Of scp or rsync on this machine."""
    host, path = remote_path(word) or ("", "")
    if word.startswith("scp://"):
        hop = _destination(f"ssh://{word.split('/')[2]}")
    elif path.startswith((":", "//")):
        raise NoRoute("it names no plain HOST:PATH")
    else:
        hop = Hop("ssh", host, word.removesuffix(path).rpartition("@")[0])
    return checked(_COPIERS[command.program](hop, arguments_of(command)))


def wrappers_around(place: Whereabouts) -> Iterator[Command]:
    """The innermost first."""
    while place.parent:
        yield place.parent
        place = place.parent.place


def _hops(name: str, reach: str, leading: Arguments, rest: Sequence[str], *, is_first: bool) -> Route:
    """Another login, as by `su`, is no hop: the files are read as the user who got there."""
    program = name.partition(" ")[0]
    own = split(rest, VALUED.get(name, ""), options_end_at=1 if program in ("ssh", "kubectl") else 0)
    given = Arguments(leading.options | own.options, own.operands)
    target = "".join(given.operands[:1])
    if is_first:
        if name != "ssh":
            raise NoRoute(f"the hook does not follow {name} on this machine")
        return (_ssh(_destination(target), given, "-p", "-l"),)
    if name == "sudo":
        _refuse(given, "sudo")
        return (Hop("sudo", user=given.value("-u --user") or ""),)
    if name == "pct exec":
        return (Hop("pct", target),)
    if name.replace(" container", "") in ("docker exec", "podman exec"):
        _refuse(given, "docker")
        return (_container(program, target, given.value("-u --user") or ""),)
    if name == "kubectl exec":
        _refuse(given, "kubectl")
        context, namespace, container = map(given.value, ("--context", "-n --namespace", "-c --container"))
        return (Hop("kubectl", target, context=context or "", namespace=namespace or "", container=container or ""),)
    if reach != "login":
        raise NoRoute(f"the hook does not follow {name} from there")
    return ()


def _container(engine: str, name: str, user: str) -> Hop:
    return Hop("podman" if engine == "podman" else "docker", name, user)


def _destination(word: str) -> Hop:
    port = re.fullmatch(r"ssh://.*:(\d+)", word)
    return Hop("ssh", host_name(word), word.removeprefix("ssh://").rpartition("@")[0], port[1] if port else "")


def _ssh(hop: Hop, given: Arguments, port_option: str, user_option: str = "") -> Hop:
    _refuse(given, "ssh")
    settings: dict[str, str] = {}
    for option in given.values("-o"):
        key, value = [*re.split(r"[\s=]+", option.strip(), maxsplit=1), ""][:2]
        if re.fullmatch(_REROUTING_SETTINGS, key.lower()) or not key.isalnum():
            raise NoRoute("an -o option may lead to another machine; put it into your ssh configuration")
        settings.setdefault(key.lower(), value)
    user = given.value(user_option) or hop.user or settings.get("user", "")
    return replace(hop, user=user, port=given.value(port_option) or hop.port or settings.get("port", ""))


def _by_scp(hop: Hop, given: Arguments) -> Route:
    return (_ssh(hop, given, "-P"),)


def _by_rsync(hop: Hop, given: Arguments) -> Route:
    try:
        program, *options = shlex.split(given.value("-e --rsh") or "ssh")
    except ValueError:
        program, options = "", []
    *layers, other_end = (given.value("--rsync-path") or "rsync").split() or [""]
    if program.rpartition("/")[2] != "ssh" or other_end.rpartition("/")[2] != "rsync" or layers not in ([], ["sudo"]):
        raise NoRoute("rsync is given a program of its own to get there")
    return (_ssh(hop, split(options, VALUED["ssh"]), "-p", "-l"), *(Hop("sudo") for _ in layers))


def _refuse(given: Arguments, program: str) -> None:
    for option in filter(given.has, _REROUTING[program].split()):
        raise NoRoute(f"{option} of {program} may lead to another machine")


_COPIERS: dict[str, Callable[[Hop, Arguments], Route]] = {"scp": _by_scp, "rsync": _by_rsync}
