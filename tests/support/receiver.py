"""A receiver of alerts on a loopback port."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        data = self.rfile.read(size := int(self.headers["Content-Length"]))
        if len(data) < size:  # its sender was killed
            return
        if self.server.is_up:
            self.server.messages.append(json.loads(data)["message"])
        self.server.on_message()
        self.send_response(200 if self.server.is_up else 503)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def receiving():
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.messages, server.is_up, server.url = [], True, f"json://127.0.0.1:{server.server_port}/s3cret"
        server.on_message = lambda: None
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
