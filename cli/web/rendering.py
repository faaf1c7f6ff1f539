"""Templates, and the policy under which their pages run: nothing recorded can run, and nothing is fetched."""

from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup

from cli.calls import origin, summary, verdict_label
from cli.files import size
from cli.reports import words
from cli.text import count, duration, printable
from cli.web import addresses, diff_lines, quoting


class _CompiledTemplates(FileSystemBytecodeCache):
    """Compiling takes as long as rendering. The result is code, so it lies beside Python's, if it may."""

    def __init__(self) -> None:
        here = Path(__file__)
        edition = sha256(jinja2.__version__.encode() + here.read_bytes()).hexdigest()[:8]  # with the options below
        super().__init__(str(here.with_name("__pycache__")), f"%s.{edition}.jinja")

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def render(template: str, values: Mapping[str, Any]) -> bytes:
    return environment().get_template(template).render(values).encode(errors="backslashreplace")


@cache
def policy(*, is_live: bool) -> str:
    inline = f"style-src {_hash('page.css')}; script-src {_hash('page.js')}; img-src data:"
    own = f"default-src 'none'; {inline}; base-uri 'none'"
    return f"{own}; connect-src 'self'; form-action 'self'; frame-ancestors 'none'" if is_live else own


@cache
def environment() -> Environment:
    templates = Environment(
        loader=PackageLoader("cli.web"),
        bytecode_cache=_CompiledTemplates(),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )
    templates.globals |= {"words": words, "count": count, "to": addresses, "quoting": quoting, "asset": _asset}
    filters = (duration, summary, origin, size, verdict_label, diff_lines.marked, quoting.with_code)
    templates.filters |= {each.__name__: each for each in filters} | {"number": "{:,}".format}
    return templates


def _shown(value: object) -> object:
    """Escaping keeps text from running; this keeps it from hiding or reordering what stands beside it."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(value, keep_lines=True)
    return "" if value is None else value


@cache
def _asset(name: str) -> Markup:
    return Markup((files("cli.web") / "templates" / name).read_text("utf-8"))


def _hash(name: str) -> str:
    return f"'sha256-{b64encode(sha256(_asset(name).encode()).digest()).decode()}'"
