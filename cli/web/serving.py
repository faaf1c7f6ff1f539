"""Running the live pages on this machine's loopback address."""

import os
import socket
import sys
import webbrowser
from datetime import tzinfo
from threading import Thread

import uvicorn

from audit.system.home import Home
from cli.output import say
from cli.web.access import Access
from cli.web.rendering import environment
from cli.web.site import Site
from storage.errors import Failure

_HOST = "127.0.0.1"
_SIGNS_OF_A_BROWSER = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")  # without one, a text browser would take the terminal


def serve(home: Home, port: int, zone: tzinfo | None, *, from_server: bool, opens_browser: bool) -> None:
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise Failure(
            f"port {port} cannot be used ({os.strerror(error.errno or 0)}); choose another with --port"
        ) from error
    port = listener.getsockname()[1]
    access = Access(port)
    application = Site(home, from_server, zone, access).application()
    environment().get_template("sessions.html")
    print(f"http://{_HOST}:{port}/?token={access.token}", flush=True)
    say(f"Ctrl-C ends it. From another machine: ssh -L {port}:{_HOST}:{port} {socket.gethostname()}")
    if opens_browser and (sys.platform == "darwin" or any(map(os.environ.get, _SIGNS_OF_A_BROWSER))):
        Thread(target=webbrowser.open, args=[f"http://{_HOST}:{port}/?token={access.ticket}"], daemon=True).start()
    config = uvicorn.Config(application, log_level="error", lifespan="off", ws="none", server_header=False)
    uvicorn.Server(config).run([listener])
