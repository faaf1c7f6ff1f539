"""Which server the user means."""

import os
from collections.abc import Mapping

from audit.home import Home
from audit.server.settings import ServerSettings


def server_url(home: Home, settings: ServerSettings, env: Mapping[str, str] = os.environ) -> str | None:
    from dotenv import dotenv_values

    variables = {**dotenv_values(home.env_file, encoding="utf-8-sig", interpolate=False), **env}
    return variables.get("AUDIT_SERVER_URL") or settings.url
