import time


def eventually(condition, seconds=60, pause=0.02):
    """What the condition gives once it holds, or when the time is up. That is long, for a slow and loaded machine."""
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(pause)
    return result
