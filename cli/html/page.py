"""The report as one page that needs nothing else."""

from datetime import tzinfo
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from storage.disk import rewrite
from storage.listing import Filters, latest
from storage.reader import Source


def write_page(path: Path, source: Source, filters: Filters, zone: tzinfo | None) -> None:
    templates = Environment(loader=PackageLoader("cli.html"), autoescape=True, undefined=StrictUndefined)
    rewrite(path, templates.get_template("page.html").render(rows=latest(source, filters, 50)).encode())
