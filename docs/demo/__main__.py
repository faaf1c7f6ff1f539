"""`make demo`: a working day goes through the registered hooks of a scratch machine, and is then looked at.

Each module in `scenes` has a TITLE and a function `play`; they run in the order of their names.
"""

import tempfile
from contextlib import closing
from importlib import import_module
from pathlib import Path

from docs.demo.stage import Stage

with tempfile.TemporaryDirectory(prefix="demo-") as folder, closing(Stage(folder)) as stage:
    for path in sorted(Path(__file__).with_name("scenes").glob("s*.py")):
        scene = import_module(f"docs.demo.scenes.{path.stem}")
        stage.console.print()
        stage.console.rule(scene.TITLE)
        scene.play(stage)
