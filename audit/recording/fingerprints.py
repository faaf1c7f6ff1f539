"""Telling a session's calls apart by their input, where the client gives them no ids."""

import json
import os
from hashlib import blake2b
from pathlib import Path
from typing import Any
from zlib import crc32

import msgspec

from audit.system.home import Home
from storage.disk import file_lock, write_atomically

_KEY_BYTES, _PATIENCE = 32, 1
_encoded = json.JSONEncoder(sort_keys=True).encode


def key_of_machine(home: Home) -> bytes:
    """It never leaves the machine, so a fingerprint confirms no guess at a secret in the input."""
    if not os.path.exists(path := f"{home.data}/fingerprints.key"):
        with file_lock(home.lock("fingerprints"), _PATIENCE):
            if not os.path.exists(path):
                write_atomically(Path(path), os.urandom(_KEY_BYTES))
    with open(path, "rb", buffering=0) as file:
        return file.read(_KEY_BYTES)


def fingerprint(given: Any, key: bytes) -> str:
    """Enough to tell a session's calls apart, and too little to give erased text away."""
    return blake2b(_encoded(given).encode(), key=key, digest_size=2).hexdigest()


def fingerprint_of_redacted(request: Any) -> str:
    """For a call that lacks the id which its client usually gives. It holds no secret, so it needs no key."""
    return f"{crc32(msgspec.json.encode(request, order='sorted')) & 0xFFFF:04x}"
