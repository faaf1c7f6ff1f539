"""What an assistant starts for each hook: it hands the payload to the worker and prints the answer.

It runs under `python -I -S`, where even `import os` would cost a tenth of the whole call. So it imports only
what is compiled, and decides nothing. Its arguments are those of `audit.hook.registration.command`.
"""

import sys

if __name__ == "launcher":  # found through two folders that must shadow no other import
    del sys.path[:2]

import _socket
import marshal
import posix
import time

SOCKET = "worker.sock"
MAX_PAYLOAD_BYTES = 64 << 20
PATIENCE_SECONDS = 2.8
ABSENT, SILENT, CUT_OFF = "absent", "silent", "cut off"

_END_BYTES = 8192
_LIBRARIES = "audit.system.libraries"
_WITHOUT_WORKER = "audit.app.without_worker"  # the program that this process becomes when it has to


def main() -> None:
    _, code, data_folder, config_folder, python, packages, event = sys.argv
    arrived_us = time.time_ns() // 1000
    payload, size = _read_payload()
    head = marshal.dumps((code, event, posix.urandom(16).hex(), arrived_us, posix.environ, len(payload), size))
    request: list[bytes | bytearray] = [head, payload]  # joining them would copy a large payload
    answer = ask(data_folder, request)
    if isinstance(answer, str):
        sys.executable = python
        answer = _fall_back(packages, data_folder, config_folder, request, answer)
    while answer:
        answer = answer[posix.write(1, answer) :]
    posix._exit(0)


def ask(data_folder: str, request: list[bytes | bytearray]) -> bytes | str:
    """The worker's answer, or why there is none.

    The worker sends lines: `PID SECONDS` for how long it may take from now, then `=` and the answer, with CR for LF.
    """
    connection, received, server = _socket.socket(_socket.AF_UNIX), b"", 0
    try:
        posix.chdir(data_folder)  # a socket's path has room for 108 bytes
        connection.settimeout(PATIENCE_SECONDS)
        connection.connect(SOCKET)
    except OSError:
        return ABSENT
    try:
        for part in request:
            connection.sendall(part)
        connection.shutdown(_socket.SHUT_WR)
        while chunk := connection.recv(1 << 16):
            *lines, received = (received + chunk).split(b"\n")
            for line in lines:
                if line.startswith(b"="):
                    return line[1:].replace(b"\r", b"\n")
                server, seconds = map(int, line.split())
                connection.settimeout(max(seconds, PATIENCE_SECONDS))
    except TimeoutError:
        if not server:
            return SILENT
        try:  # noqa: SIM105
            posix.kill(server, 9)  # or it could record a "before" after the tool has run
        except OSError:
            pass
    except OSError:
        pass
    finally:
        connection.close()
    return CUT_OFF


def _fall_back(
    packages: str, data_folder: str, config_folder: str, request: list[bytes | bytearray], reason: str
) -> bytes:
    """In the middle of an upgrade modules are missing for a moment, so a failure is tried again."""
    import gc
    import site

    gc.disable()  # this process mostly imports, and ends in a moment
    sys.pycache_prefix, sys.dont_write_bytecode = None, False  # both are only for the head start
    cause = ""
    for pause in (0.1, 0.3, 0.6, 1, 1.5, 0):
        try:
            site.addsitedir(packages)
            __import__(_LIBRARIES, fromlist=["import_msgspec"]).import_msgspec()
            program = __import__(_WITHOUT_WORKER, fromlist=["answer_without_worker"])
            return bytes(program.answer_without_worker(data_folder, config_folder, request, reason))
        except Exception as error:
            cause = type(error).__name__
        time.sleep(pause)
        sys.path_importer_cache.clear()
        for name, module in list(sys.modules.items()):
            was_empty_folder = getattr(module, "__file__", "") is None
            if was_empty_folder or name.partition(".")[0] in ("audit", "storage"):
                del sys.modules[name]
    message = f"hook-audit cannot start ({cause}), so nothing is recorded or guarded; install it again"
    return posix.environ.get(b"HOOK_AUDIT_NOTICE", b'{"systemMessage": "%b"}') % message.encode()


def _read_payload() -> tuple[bytearray, int]:
    """The payload and its size. Of one that is too large, only both ends are kept."""
    payload, size = bytearray(), 0
    try:
        while chunk := posix.read(0, 1 << 16):
            payload += chunk
            size += len(chunk)
            if size > MAX_PAYLOAD_BYTES:
                del payload[_END_BYTES:-_END_BYTES]
    except OSError:
        pass
    return payload, size
