"""`make bench ARGS="hook …"`: each module here whose name starts with `bench_` has a function `run`."""

import sys
import tempfile
from contextlib import closing
from importlib import import_module
from pathlib import Path

from benchmarks import timing
from tests.support.machine import Machine

names = [path.stem.removeprefix("bench_") for path in sorted(Path(__file__).parent.glob("bench_*.py"))]
if unknown := set(sys.argv[1:]) - set(names):
    sys.exit(f"There is no benchmark {unknown.pop()}; the names are {', '.join(names)}.")
for name in sys.argv[1:] or names:
    print(f"\n{name}")
    with tempfile.TemporaryDirectory(prefix="bench-") as folder, closing(Machine(folder).install()) as machine:
        import_module(f"benchmarks.bench_{name}").run(machine)
sys.exit(bool(timing.missed))
