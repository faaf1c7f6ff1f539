"""The live pages as an application: access, one reading for each request, and errors as pages."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import tzinfo
from functools import partial
from threading import Lock

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from audit.app import opening
from audit.recording.error_log import log_error
from audit.recording.redactors import redactor_for
from audit.system.home import Home
from audit.usage.prices import Prices
from cli.options import BadValue
from cli.web.access import Access
from cli.web.pages import calls, files, sessions, usage
from cli.web.pages.view import NotFound, View, Visit
from cli.web.parameters import CHOICES, Parameters
from cli.web.rendering import policy, render
from cli.web.sources import Sources
from storage.errors import Failure
from storage.reader import Reader
from storage.reads.history import History

Page = Callable[..., View]


def _nothing(visit: Visit, path: str) -> View:
    raise NotFound(f"there is no page /{path}")


_PAGES: dict[str, Page] = {
    "/": sessions.listed,
    "/sessions/{id:path}": sessions.timeline,
    "/calls": calls.listed,
    "/calls/{id:int}": calls.in_full,
    "/search": calls.found,
    "/files": files.listed,
    "/files/{path:path}": files.versions,
    "/usage": usage.figures,
    "/{path:path}": _nothing,
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_STATUS = {NotFound: 404, BadValue: 400}
_REFUSAL = "Open the address that `audit ui` has printed, with its token."


class Site:
    def __init__(self, home: Home, from_server: bool, zone: tzinfo | None, access: Access) -> None:
        self._home, self._from_server, self._zone, self._access = home, from_server, zone, access
        self._turn = Lock()  # one page at a time: that bounds memory, and the redactor is not for threads

    def application(self) -> Starlette:
        pages = [Route(path, self._guarded(partial(self._page, page))) for path, page in _PAGES.items()]
        return Starlette(routes=[Route("/edition", self._guarded(self._edition)), *pages])

    def _guarded(self, respond: Callable[[Request], Response]) -> Callable[[Request], Response]:
        def endpoint(request: Request) -> Response:
            if not self._access.admits(request):
                response: Response = PlainTextResponse(_REFUSAL, 403)
            else:
                response = respond(request)
                if "token" in request.query_params:
                    self._access.remember(response)
            response.headers.update(_HEADERS | {"Content-Security-Policy": policy(is_live=True)})
            return response

        return endpoint

    def _edition(self, _: Request) -> Response:
        """Open pages ask for it, to learn whether there is anything new."""
        try:
            with self._history() as history:
                return PlainTextResponse(history.edition())
        except Failure as problem:
            return PlainTextResponse(str(problem), 503)

    def _page(self, page: Page, request: Request) -> Response:
        frame = {"is_live": True, "is_fleet": self._from_server, "path": request.url.path, "choices": CHOICES}
        frame |= {"token": self._access.token, "edition": None, "given": {}}
        try:
            parameters = Parameters(request.query_params, self._zone)
            with self._turn, self._history() as history:
                config = opening.configuration(self._home)
                sources = Sources(
                    self._home,
                    history,
                    redactor_for(self._home, config),
                    Prices(self._home, config.prices),
                    parameters.zone,
                )
                frame |= sources.common_values() | {"edition": history.edition(), "given": parameters.given}
                view = page(Visit(sources, parameters), **request.path_params)
                return HTMLResponse(render(view.template, frame | view.values))
        except Failure as problem:
            message, status = str(problem), _STATUS.get(type(problem), 503 if frame["edition"] is None else 400)
        except Exception as error:
            log_error(self._home, error)
            message, status = f"this is a bug; please report it with the end of {self._home.error_log}", 500
        return HTMLResponse(render("problem.html", frame | {"message": message, "edition": None}), status)

    @contextmanager
    def _history(self) -> Iterator[History]:
        """The journal is opened read-only, and between requests not at all, so that no checkpoint waits for us."""
        if self._from_server:
            with opening.history(self._home, from_server=True) as history:
                yield history
        else:
            with closing(Reader.open(self._home.journal)) as reader:
                yield History(reader)
