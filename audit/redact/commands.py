"""Secrets that only the program gives away: `-p` is a password to mysql and a port to ssh."""

from collections.abc import Sequence

from audit.redact.detector import QUOTED, Span, compiled, line_before
from audit.redact.values import secret_of

_STRING = r"""(?:"[^"\n]{0,400}+"|'[^'\n]{0,400}+')"""
_IS_PROGRAM = r"(?<![A-Za-z0-9_.-])(?<!lib/|log/|etc/)(?<!-u )(?<!status )"  # and no folder, login or service
_REST_OF_COMMAND = rf"{_IS_PROGRAM}(?:[^\n;|&\\\"']++|\\\r?\n|{_STRING}|[\\\"']|&(?![& ]))*+"
_WORD = rf"""(?:'"'"'([^']++)'|'\\''([^']++)'|{QUOTED}|((?!-)(?:[^\s"'`;|)\\]++|\)(?=[^\s;|"])|\\[^\s"'nrt])++))"""
_OPERAND = rf"(?: +-[\w-]++)*+ +(?:{_STRING}|\S++)"


def _after(separators: str) -> str:
    """The password of `user:password`."""
    user = rf"[^\s\"'{separators}]{{0,200}}+[{separators}]"
    return rf"""(?:\\?"{user}([^"\n]+?)\\?"|'{user}([^'\n]++)'|{user}{_WORD})"""


class Command:
    """Between one of the programs and the end of its command, the last group of each match is a secret."""

    def __init__(self, programs: str, pattern: str) -> None:
        self.anchors: Sequence[str] = programs.split("|")
        self._pattern = pattern

    def examine(self, data: bytes, at: int) -> tuple[Sequence[Span], int]:
        command = compiled(_REST_OF_COMMAND).match(data, at)
        if not command:
            return (), at
        matches = compiled(self._pattern).finditer(command[0])
        return [(at + start, at + end) for match in matches for start, end in secret_of(match)], command.end()


class PipedPassword:
    """`echo SECRET | sudo -S` and its kin, found from the program that reads."""

    anchors: Sequence[str] = ("sudo -S", "-stdin", "passwd", "--with-token", "cryptsetup", "secret create", "-fd 0")
    _ECHO = r"""(?:echo|printf)(?: -\w+| ['"][\w:]*%s[\\n]*['"])* +"""
    _PIPE = r"(?=(?:(?:; *echo [^;|)]*)?\))? *\|[^|\n;&]*\Z)"  # also from `(echo x; echo x)`

    def examine(self, data: bytes, at: int) -> tuple[Sequence[Span], int]:
        line = line_before(data, at, 300)
        if b"|" not in line or data.startswith(b"sudo -s", at) or line.endswith(b"/etc/"):
            return (), at
        secret = _after(":") if line.endswith(b"ch") and b":%s" not in line else _WORD
        matches = compiled(self._ECHO + secret + self._PIPE).finditer(data, at - len(line), at)
        return [span for match in matches for span in secret_of(match)], at


_NO_PASSWORD = r"(?!(?:rint[0f]?|rune|erm|ath|\d+:\d+)\b)"  # options of find and docker, after a folder named mysql

COMMANDS = (
    Command(
        "mysql |mysql.exe|mysqldump|mysqladmin|mysqlcheck|mysqlimport|mysqlpump|mysqlsh|mysqlbinlog|mysql_"
        "|mariadb|mariabackup|mycli|7z |7za |rar |unrar ",
        rf"\s-p{_NO_PASSWORD}{_WORD}",
    ),
    Command("mysql\"|mysqldump\"|mysql'|mysqldump'", r"""[ ,]["']-p([^"']++)"""),
    Command("mysqladmin|mariadb-admin", rf"\spassword +{_WORD}"),
    Command("sshpass", rf"sshpass(?: +-[ev])* +-p *{_WORD}"),
    Command(
        "docker login|podman login|az login|oc login|cf login|registry login|skopeo login|mongo |mongosh|mongodump"
        "|mongorestore|mongoexport|mongoimport|useradd|usermod|rabbitmqadmin|cqlsh|cypher-shell|twine |rdesktop",
        rf"\s-p *{_NO_PASSWORD}{_WORD}",
    ),
    Command("ipmitool|sqlcmd|bcp |mosquitto_|zip |unzip ", rf"\s-P +{_WORD}"),
    Command("redis-cli|valkey-cli", rf"\s(?:-a|(?i:auth)(?: +\w++(?= +\w))?) +{_WORD}"),
    Command("ldapsearch|ldapadd|ldapmodify|ldapdelete|ldapwhoami", rf"\s-w +{_WORD}"),
    Command("ldappasswd|slappasswd", rf"\s-[wsa] +{_WORD}"),
    Command("snmpwalk|snmpget|snmpset|snmpbulk", rf"\s-[cAX] *{_WORD}"),
    Command("ssh-keygen", rf"\s-[NP] +{_WORD}"),
    Command("curl|etcdctl", rf"\s(?:-[a-zA-Z]{{0,4}}[uU]|--user|--proxy-user)[ =]*{_after(':')}"),
    Command("curl", r"""\s(?:-b|--cookie) +["']?[\w.-]++=([^"'\s]++(?:(?<=;) [^"'\s]++)*+)"""),
    Command("http -a|https -a", rf"\s-a +{_after(':')}"),
    Command("smbclient|rpcclient|smbcacls|net ads|net rpc|winexe", rf"\s(?:-U|--user)[ =]*{_after('%')}"),
    Command("lftp", rf"\s-u +{_after(',')}"),
    Command("sqlplus|expdp|impdp", rf"\A\w++(?: +-\w++)*+ +\w++/(?:{QUOTED}|([^\s@]++))"),
    Command("xfreerdp", rf"\s/p:{_WORD}"),
    Command("openssl", rf"\s(?:-[kK] +|-pass\w* +[\"']?pass:){_WORD}"),
    Command("openssl passwd", rf"\Aopenssl passwd(?: +-salt +\S++| +-\w++)*+ +{_WORD}"),
    Command(
        "htpasswd|mosquitto_passwd",
        rf"\A\w++(?=(?: +-\w++)*? +-[a-zA-Z]*b)(?:{_OPERAND}){{1,2}} +{_WORD}\s*(?:\Z|[>)])",
    ),
    Command("wpa_passphrase|add_user |change_password ", rf"\A\w++{_OPERAND} +{_WORD}"),
    Command("net user ", rf"\Anet user{_OPERAND} +(?!/){_WORD}"),
    Command("mc alias set", rf"\Amc alias set(?:{_OPERAND}){{3}} +{_WORD}"),
    Command("vault login|operator unseal", rf"\A\w++ \w++ +(?!\w++=){_WORD}"),
    Command("gh secret set", rf"\s(?:-b|--body)[ =]*{_WORD}"),
    Command("create secret", rf"\s--from-literal[ =](?!.?user){_after('=')}"),
    Command("put-parameter|secret set", rf"\s--value[ =]{_WORD}"),
    Command("chpasswd", rf"<<< *{_after(':')}"),
    Command("sudo -S", rf"\Asudo -S [^<]*+<<< *{_WORD}"),
    Command("ConvertTo-SecureString", rf"(?i:ConvertTo-SecureString(?: +-String)?) +{_WORD}"),
    PipedPassword(),
)
