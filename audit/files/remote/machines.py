"""The places that one hook or command reaches. Every connection is made here, and only to a listed host."""

from collections.abc import Mapping

from audit.config.remote import RemoteSettings
from audit.files.place import HERE, Place
from audit.files.remote.connection import Unreachable
from audit.files.remote.hops import NoRoute, checked
from audit.files.remote.machine import OtherMachine
from audit.files.remote.session import Session
from audit.system.home import Home
from storage.route import Route


class Machines:
    def __init__(
        self, home: Home, settings: RemoteSettings, env: Mapping[str, str], deadline: float | None = None
    ) -> None:
        self._home, self.settings, self._env, self._deadline = home, settings, env, deadline
        self._reached: dict[Route, OtherMachine] = {}

    def place(self, route: Route) -> Place:
        return self.at(route) if route else HERE

    def at(self, route: Route) -> OtherMachine:
        """It connects when it is first asked something."""
        if route not in self._reached:
            if not self.settings.lists(host := route[0].target):
                raise Unreachable(not_listed(host))
            try:
                session = Session(self._home, checked(route), self._env, self._deadline)
            except NoRoute as obstacle:
                raise Unreachable(str(obstacle)) from None
            self._reached[route] = OtherMachine(route, session)
        return self._reached[route]

    def close(self) -> None:
        for machine in self._reached.values():
            machine.session.close()


def not_listed(host: str) -> str:
    return f"{host} is not among the `hosts` of [remote] in config.toml"
