"""Telling a session's calls apart by their input, where the client gives them no ids."""

import json
import os
from hashlib import blake2b
from typing import Any

from audit.system.home import Home
from storage.disk import file_lock, write_atomically

_KEY_BYTES, _PATIENCE = 32, 1


def key_of_machine(home: Home) -> bytes:
    """It never leaves the machine, so a fingerprint confirms no guess at a secret in the input."""
    path = home.data / "fingerprints.key"
    if not path.exists():
        with file_lock(home.lock("fingerprints"), _PATIENCE):
            if not path.exists():
                write_atomically(path, os.urandom(_KEY_BYTES))
    return path.read_bytes()[:_KEY_BYTES]


def fingerprint(given: Any, key: bytes) -> str:
    """Enough to tell a session's calls apart, and too little to give erased text away."""
    return blake2b(json.dumps(given, sort_keys=True).encode(), key=key, digest_size=2).hexdigest()
