"""From a route to the words that follow it. It holds only plain names, in which no shell finds code."""

import re
from itertools import chain

from msgspec.structs import astuple

from storage.route import Hop, Route

_PLAIN_NAME = r"(\w[\w.:/@-]{0,252})?"


class NoRoute(Exception):
    """Its text says why the hook does not follow a command."""


def checked(route: Route) -> Route:
    """What follows a colon in ssh's user may be a password, and `:/` ends the name of a machine."""
    for hop in route:
        is_plain = all(re.fullmatch(_PLAIN_NAME, word, re.ASCII) and ":/" not in f"{word}/" for word in astuple(hop))
        is_plain &= hop.kind != "ssh" or ":" not in hop.user
        if not is_plain or not (hop.target or hop.kind == "sudo") or (hop.port and not hop.port.isdecimal()):
            raise NoRoute(f"a name that it gives to {hop.kind} is not known, or not plain")
    return route


def words_to_a_shell(route: Route) -> list[str]:
    """What ssh runs on the host, so that a shell at the route's end reads our input."""
    return [*chain.from_iterable(map(_words_of, checked(route)[1:])), "sh"]


def _words_of(hop: Hop) -> list[str]:
    if hop.kind == "sudo":
        return ["sudo", "-n", *_option("-u", hop.user)]
    if hop.kind == "pct":
        return ["pct", "exec", hop.target, "--"]
    if hop.kind == "kubectl":
        pod = [*_option("--context", hop.context), *_option("-n", hop.namespace), *_option("-c", hop.container)]
        return ["kubectl", "exec", "-i", *pod, hop.target, "--"]
    return [hop.kind, "exec", "-i", *_option("-u", hop.user), hop.target]


def _option(name: str, value: str) -> list[str]:
    return [name, value] if value else []
