"""Who gets in: the holder of the token, by this machine's own address."""

import secrets

from starlette.requests import Request
from starlette.responses import Response

_OWN_NAMES = ("127.0.0.1", "localhost")  # with any port, since an ssh tunnel may have its own


class Access:
    def __init__(self, port: int) -> None:
        self.token = secrets.token_urlsafe(24)
        # Other users can read a browser's command line, so the browser that we start gets a token that works once.
        self.ticket: str | None = secrets.token_urlsafe(24)
        self._cookie = f"hook-audit-{port}"  # browsers share cookies between ports

    def admits(self, request: Request) -> bool:
        if request.headers.get("host", "").partition(":")[0] not in _OWN_NAMES:
            return False
        given = request.query_params.get("token")
        if _is_same(given, self.ticket):
            self.ticket = None
            return True
        return _is_same(given, self.token) or _is_same(request.cookies.get(self._cookie), self.token)

    def remember(self, response: Response) -> None:
        response.set_cookie(self._cookie, self.token, httponly=True, samesite="lax")


def _is_same(given: str | None, secret: str | None) -> bool:
    return bool(given and secret and secrets.compare_digest(given.encode(errors="replace"), secret.encode()))
