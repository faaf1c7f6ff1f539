"""Measuring whole processes. The sides of a ratio take turns, so that a busy machine slows both."""

import os
import statistics
import subprocess
import sys
import time

missed = []


def seconds(action, *arguments, **options):
    started = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - started


def bare_python(_round=0):
    return seconds(subprocess.run, [sys.executable, "-I", "-S", "-c", "pass"], input=b"", capture_output=True)


def medians(rounds, *timers):
    """Each timer takes the round's number and returns seconds."""
    samples = [[timer(number) for timer in timers] for number in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def command(machine, *arguments):
    """The seconds and the peak megabytes of one run of `audit`."""
    started = time.perf_counter()
    with machine.start(*arguments, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process:
        said = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, (arguments, said)
    return time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def show(what, value, unit, at_most=None, at_least=None, note=""):
    is_missed = (at_most is not None and value > at_most) or (at_least is not None and value < at_least)
    target = f"at most {at_most}" if at_most is not None else f"at least {at_least}" if at_least is not None else ""
    print(f"{'MISS' if is_missed else '':4} {what:66} {value:10,.2f} {unit:3} {target:14} {note}".rstrip(), flush=True)
    if is_missed:
        missed.append(what)


def show_ratio(what, ours, theirs, at_most=None):
    show(what, ours / theirs, "x", at_most, note=f"{ours * 1e3:,.1f} ms against {theirs * 1e3:,.1f} ms")
