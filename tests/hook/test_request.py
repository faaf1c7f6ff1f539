import marshal

import pytest

from audit.hook.request import Request

PAYLOAD = b'{"session_id": "s1"}' * 20
SENT = marshal.dumps(("/code", "codex:Stop", "id", 1, {b"A": b"b"}, len(PAYLOAD), len(PAYLOAD))) + PAYLOAD


def test_the_payload_follows_the_head():
    assert Request.decode(SENT) == Request("/code", "codex", "Stop", "id", 1, {"A": "b"}, PAYLOAD, len(PAYLOAD))


def test_no_part_of_a_request_is_taken_for_all_of_it():
    for length in range(len(SENT)):
        with pytest.raises(EOFError):
            Request.decode(SENT[:length])
