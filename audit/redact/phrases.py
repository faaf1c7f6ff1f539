"""What follows the first word in `PASSWORD=one two`: the rest of a passphrase, or to a shell a command."""

from audit.redact.detector import Span, compiled, fits
from audit.redact.site import Site
from audit.redact.values import looks_like_password

_CHOSEN_BY_PEOPLE = r"(?i).*(?:passw|passphrase|kennwort|psk|secret$|pass$|pwd?$).*"
_OPENINGS = (b'"', b"'", b"\\n")
# No option, path, variable or operator is among them, and they fill the line or the string.
_PLAIN_WORDS = r"""(?x) (?> [ ] (?![-\#]) (?> [^ \t-\r"'`\\=;|&<>$()/]++ | '(?=\w) )++ ){1,20}+
    (?= \\?["'] | \\[rn] | [ \t]*+ (?: [\r\n\#] | \Z ) )"""
_LIKE_A_PROGRAM = r"[a-z][a-z\d]*+[_.-]\w.*|python[\d.]*"
_PROGRAMS = frozenset(
    b"""alembic ansible artisan aws bash borg bun bundle cargo cat chpasswd composer createdb createuser curl deno
    docker dotnet dropdb dropuser duplicity echo env exec expect flask git go gpg gradle helm java just kopia kubectl
    ls make mariadb mix mongosh mvn mysql mysqladmin mysqldump nice node nohup npm npx openssl perl pgbench pgcli php
    pip pnpm podman poetry printenv psql pytest rails rake rclone reindexdb restic rm rsync ruby scp sh sqlcmd ssh
    sshpass su sudo systemctl terraform time timeout tox twine uv vacuumdb yarn zsh""".split()
)


def phrase_from(site: Site, word: Span) -> list[Span]:
    """The word stays a secret of its own, so that it is recognised where it turns up alone."""
    rest = compiled(_PLAIN_WORDS).match(site.data, word[1])
    if not rest or not fits(_CHOSEN_BY_PEOPLE, site.name.encode()):
        return []
    stands_alone = site.lead.endswith(_OPENINGS) or site.starts_line
    is_phrase = stands_alone and not _is_a_command(site, site.data[slice(*word)], rest[0].split()[0])
    return [(word[0], rest.end())] if is_phrase else []


def _is_a_command(site: Site, word: bytes, next_word: bytes) -> bool:
    if site.is_option:
        return False
    is_whole = site.is_environment_variable and looks_like_password(word)
    return is_whole or next_word in _PROGRAMS or fits(_LIKE_A_PROGRAM, next_word)
