"""The code that an interpreter is given, and the commands that this code comes to."""

import posixpath
import re
from collections.abc import Iterator
from importlib import import_module
from itertools import pairwise

from msgspec import Struct

from audit.model.command import Command, program_name, readable, without_version
from audit.shell.options import split
from audit.shell.unwrapping import Start
from audit.shell.written_files import Files, Source

MAX_CODE_CHARS = 300_000  # what is longer is a bundle or a library, and is judged by its name


class Language(Struct, frozen=True):
    parser: str  # in `languages`, which is loaded only for code that has one of the signs
    signs: str  # an expression that is found in any code that acts
    inline: str  # the options whose value is code
    valued: str = ""
    script: str = ""  # the options that name a script
    opening: str = ""  # that inline code lacks


_ACTS = (
    r"exec|system|spawn|popen|rmtree|unlink|query"
    r"|\.(do|run|raw|sql|prepare|delete|destroy|disable|prune|terminate|flush|drop|purge|undefine|revert|truncate|rollback|sync\()"
    r"|Delete|DELETE|:destroy|delete_|_delete|[\"']/(dev|etc|boot|var/lib)/"
)
_PYTHON = Language("python:parse", rf"{_ACTS}|subprocess|remove\b|fabric", "-c", "-W -X -m")
_JAVASCRIPT = Language(
    "javascript:parse",
    rf"{_ACTS}|\brm|remove|emptyDir|rimraf|\$`|Raw|unsafe",
    "-e -p --eval --print",
    "-r --require --import --loader --env-file --input-type",
)
_PHP = Language(
    "php:parse",
    rf"{_ACTS}|passthru|proc_open|Process|`|::|->(prepare|remove|flush|drop)",
    "-r",
    "-d -c -f",
    "-f",
    "<?php ",
)
_RUBY = Language("ruby:parse", rf"{_ACTS}|FileUtils|Open3|`|%x|\bsh\b", "-e", "-r -I -C -i? -F?")
_PERL = Language("tokens:parse_perl", rf"{_ACTS}|remove_tree|`|qx|->", "-e -E", "-I -i? -M? -m? -F?")
_AWK = Language("tokens:parse_awk", r'system|\|\s*("|getline)', "-e --source", "-F -v -f -i", "-f")

LANGUAGES = {
    **dict.fromkeys(("python", "pypy", "ipython", "py"), _PYTHON),
    **dict.fromkeys(("node", "nodejs", "deno", "bun", "tsx", "ts-node", "zx"), _JAVASCRIPT),
    **dict.fromkeys(("awk", "gawk", "mawk", "nawk"), _AWK),
    "php": _PHP,
    "ruby": _RUBY,
    "perl": _PERL,
}
# The commands of frameworks that take code as their next word, or on stdin.
_CONSOLES = {
    ("shell", "-c"): _PYTHON,
    ("shell", "--command"): _PYTHON,
    ("tinker", "--execute"): _PHP,
    ("wp", "eval"): _PHP,
    ("rails", "runner"): _RUBY,
    ("gitlab-rails", "runner"): _RUBY,
    ("deno", "eval"): _JAVASCRIPT,
}
_WITH_CONSOLES = frozenset("python manage.py django-admin php artisan wp rails gitlab-rails deno".split())
_INSTALLED = r"/(node_modules|vendor|site-packages|\.?venv)/"


def language_of_program(program: str) -> Language | None:
    return LANGUAGES.get(without_version(program))


def started_by_code(command: Command, files: Files, home: str) -> Iterator[Start]:
    for language, source in _code_of(command, files):
        if len(source.text) <= MAX_CODE_CHARS and re.search(language.signs, source.text):
            yield from _starts(command, language, source, home)


def _code_of(command: Command, files: Files) -> Iterator[tuple[Language, Source]]:
    name = without_version(command.program)
    if name in _WITH_CONSOLES:
        yield from _given_to_a_console(command, files)
    if language := LANGUAGES.get(name):
        yield from ((language, source) for source in _given_to(language, command, files) if source)
    elif "/" in command.words[0] or name.endswith(".py"):
        source = _script(command, command.words[0], files, is_direct=True)
        if source and (language := _language_of(source)):
            yield language, source


def _given_to_a_console(command: Command, files: Files) -> Iterator[tuple[Language, Source]]:
    if len(command.args) < 2 and not command.stdin:
        return
    words = [command.program]
    for word in command.args:
        name, _, value = word.partition("=")
        if name in ("--command", "--execute") and value:
            words += name, value
        elif not (value and name.startswith("--")):  # such as --env=production, which may stand in between
            words.append(word)
    for at, pair in enumerate(pairwise(words[:20])):
        if language := _CONSOLES.get(pair):
            code = split(words[at + 2 :], "-e --environment").operands
            yield language, _inline(language, "".join(code[:1]), files)
    if words[-1] == "shell" and command.stdin:
        yield _PYTHON, files.source_behind(command.stdin)


def _given_to(language: Language, command: Command, files: Files) -> Iterator[Source | None]:
    given = split(command.args, f"{language.inline} {language.valued}", options_end_at=0)
    operands = given.operands
    if operands[:1] == ["run"] and language is _JAVASCRIPT:
        operands = split(operands[1:], options_end_at=0).operands
    if code := given.values(language.inline):
        yield _inline(language, "\n".join(code), files)
    elif script := given.value(language.script):
        yield _script(command, script, files)
    elif language is _PYTHON and (module := given.value("-m")):
        yield _script(command, f"{module.replace('.', '/')}.py", files)
    elif language is _AWK:
        yield Source("".join(operands[:1]))
    elif operands and operands[0] not in ("-", "/dev/stdin"):
        yield _script(command, operands[0], files)
    else:
        yield files.source_behind(command.stdin)


def _inline(language: Language, code: str, files: Files) -> Source:
    source = files.source_behind(code)
    return Source(language.opening + source.text, source.path, source.is_new)


def _script(command: Command, word: str, files: Files, is_direct: bool = False) -> Source | None:
    path = command.path(word)
    if re.search(_INSTALLED, path):
        return None
    return files.source(command.place.machine, path, is_direct=is_direct)


def _language_of(source: Source) -> Language | None:
    first_line = source.text[:200].partition("\n")[0]
    if first_line.startswith("#!"):
        for word in first_line.split():
            if language := language_of_program(program_name(word)):
                return language
    return _PYTHON if (source.path or "").endswith(".py") else None


def _starts(command: Command, language: Language, source: Source, home: str) -> Iterator[Start]:
    from audit.shell.languages.evaluation import deeds_of
    from audit.shell.languages.values import Home

    module, _, function = language.parser.partition(":")
    program = getattr(import_module(f"audit.shell.languages.{module}"), function)(source.text)
    name = readable(posixpath.basename(source.path)) if source.path else command.program
    for deed in deeds_of(program, len(source.text), Home(home, source.path or "")):
        yield Start(f"{name}, line {deed.line}", deed.words, stdin=deed.stdin, cwd=deed.cwd, source=source)
