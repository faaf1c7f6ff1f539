"""The fact `place`: the way to a file on another machine. Where it is absent, the file lies on this one."""

from typing import Literal

from msgspec import Struct


class Hop(Struct, frozen=True, omit_defaults=True):
    kind: Literal["ssh", "sudo", "pct", "docker", "podman", "kubectl"]
    target: str = ""  # the host, guest, container or pod
    user: str = ""
    port: str = ""
    context: str = ""  # this and the next two are kubectl's
    namespace: str = ""
    container: str = ""


Route = tuple[Hop, ...]


def machine_of(route: Route) -> str:
    """As in `web1`, `web1:2222` or `pve1/pct/104`. Whichever user reaches a file, it is the same file."""
    return "/".join(_name_of(hop) for hop in route if hop.kind != "sudo")


def full_name(machine: str, path: str) -> str:
    return f"{machine}:{path}" if machine else path


def split_name(name: str) -> tuple[str, str]:
    """The machine and the path of a full name. The machine is empty for any other text."""
    machine, found, rest = name.partition(":/")
    return (machine, f"/{rest}") if found and machine and not name.startswith(("/", ".", "~")) else ("", name)


def _name_of(hop: Hop) -> str:
    if hop.kind == "ssh":
        return hop.target if hop.port in ("", "22") else f"{hop.target}:{hop.port}"
    target = f"{hop.container}@{hop.target}" if hop.container else hop.target
    return "/".join(filter(None, (hop.kind, hop.context and f"@{hop.context}", hop.namespace, target)))
