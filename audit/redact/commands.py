"""Secrets that only the program gives away: `-p` is a password to mysql and a port to ssh."""

from collections.abc import Sequence

from audit.redact.detector import QUOTED, Span, compiled, line_before
from audit.redact.shapes import Hint, Shape
from audit.redact.values import secret_of

_STRING = r"""(?:"[^"\n]{0,400}+"|'[^'\n]{0,400}+')"""
_IS_PROGRAM = r"(?<![A-Za-z0-9_.-])(?<!lib/|log/|etc/)(?<!-[uCa] )(?<!status )"  # and no folder, login or service
_REST_OF_COMMAND = rf"{_IS_PROGRAM}(?>[^\n;|&\\\"']++|\\\r?\n|{_STRING}|[\\\"']|&(?![& ]))*+"
_WORD = rf"""(?:'"'"'([^']++)'|'\\''([^']++)'|{QUOTED}|((?!-)(?>[^\s"'`;|)\\]++|\)(?=[^\s;|"])|\\[^\t-\r"'nrt])++))"""
_ECHO = r"""(?:echo|printf)(?: -\w+| ['"][\w:]*%s[\\n]*['"])* +"""
_SECRET_FILE = r"""["']?[^\s"']{0,200}(?i:(?<!pg)pass|secret|token|[._-]key|[._-]pw\b|cred)"""
_OPERAND = rf"(?> +-[\w-]++)*+ +(?:{_STRING}|(?>\\ |\S)++)"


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
    _PIPE = r"(?=(?:(?:; *echo [^;|)]*)?\))? *\|[^|\n;&]*\Z)"  # also from `(echo x; echo x)`
    _ALONE, _WITH_USER = _ECHO + _WORD + _PIPE, _ECHO + _after(":") + _PIPE

    def examine(self, data: bytes, at: int) -> tuple[Sequence[Span], int]:
        line = line_before(data, at, 300)
        is_fed = b"|" in line and (b"echo" in line or b"printf" in line)
        if not is_fed or data.startswith(b"sudo -s", at) or line.endswith(b"/etc/"):
            return (), at
        is_of_a_user = line.endswith(b"ch") and b":%s" not in line
        matches = compiled(self._WITH_USER if is_of_a_user else self._ALONE).finditer(data, at - len(line), at)
        return [span for match in matches for span in secret_of(match)], at


_NO_PASSWORD = r"(?!(?:rint[0f]?|rune|erm|ath|\d+:\d+)\b)"  # options of find and docker, after a folder named mysql

COMMANDS = (
    Command(
        "mysql |mysql.exe|mysqldump|mysqladmin|mysqlcheck|mysqlimport|mysqlpump|mysqlsh|mysqlbinlog|mysql_"
        "|mariadb|mariabackup|xtrabackup|mycli|7z |7za |rar |unrar ",
        rf"\s-p{_NO_PASSWORD}{_WORD}",
    ),
    Command("mysql\"|mysqldump\"|mysql'|mysqldump'", r"""[ ,]["']-p([^"']++)"""),
    Command("mysqladmin|mariadb-admin", rf"\spassword +{_WORD}"),
    Command("sshpass", rf"sshpass(?: +-[ev])* +-p *{_WORD}"),
    Command(
        "docker login|podman login|az login|oc login|cf login|registry login|skopeo login|mongo |mongosh|mongodump"
        "|mongorestore|mongoexport|mongoimport|useradd|usermod|rabbitmqadmin|cqlsh|cypher-shell|twine |rdesktop"
        "|doveadm |mydumper|myloader|racadm",
        rf"\s-p *{_NO_PASSWORD}{_WORD}",
    ),
    Command("ipmitool|sqlcmd|bcp |mosquitto_|zip |unzip ", rf"\s-P +{_WORD}"),
    Command("redis-cli|valkey-cli", rf"\s(?:-a|(?i:auth)(?: +\w++(?= +\w))?) +{_WORD}"),
    Command("ldapsearch|ldapadd|ldapmodify|ldapdelete|ldapwhoami", rf"\s-w +{_WORD}"),
    Command("ldappasswd|slappasswd", rf"\s-[wsa] +{_WORD}"),
    Command("snmpwalk|snmpget|snmpset|snmpbulk", rf"\s-[cAX] *{_WORD}"),
    Command("ssh-keygen", rf"\s-[NP] +{_WORD}"),
    Command("curl|etcdctl", rf"\s(?:-[a-zA-Z]{{0,4}}[uU]|--user|--proxy-user)[ =]*{_after(':')}"),
    Hint([" -u ", " --user "], r""" -[-user]++ ["']?([\w-]{20,200}+):(?:X|api_token)?["'\s]"""),  # a key as the user
    Command("curl", r"""\s(?:-b|--cookie) +["']?[\w.-]++=([^"'\s]++(?>(?<=;) [^"'\s]++)*+)"""),
    Command("http -a|https -a", rf"\s-a +{_after(':')}"),
    Command("smbclient|rpcclient|smbcacls|net ads|net rpc|winexe", rf"\s(?:-U|--user)[ =]*{_after('%')}"),
    Command("lftp", rf"\s-u +{_after(',')}"),
    Command("sqlplus|expdp|impdp", rf"\A\w++(?> +-\w++)*+ +\w++/(?:{QUOTED}|([^\s@]++))"),
    Command("xfreerdp", rf"\s/p:{_WORD}"),
    Command("openssl", rf"\s(?:-[kK] +|-pass\w* +[\"']?pass:){_WORD}"),
    Command("openssl passwd|mkpasswd", rf"\A(?:openssl |mk)passwd(?> +-(?:salt|[mSR]) +\S++| +-[\w=-]++)*+ +{_WORD}"),
    Command("hash-password", rf"\s(?:-p|--plaintext) +{_WORD}"),
    Command("doctl ", rf"\s-t +{_WORD}"),
    Command("pt-", r"\bp=([^\s,\"']++)"),
    Command("http-basic.", rf"\A\S++{_OPERAND} +{_WORD}"),
    Command("github-oauth.", rf"\A\S++ +{_WORD}"),
    Command("samba-tool user|doveadm auth", rf"\A\S++ \w++ (?:create|add|test){_OPERAND} +{_WORD}"),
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
    Command("sudo -S|--password-stdin|--with-token", rf"\A(?!sudo -s)[^<]*+<<< *{_WORD}"),
    Shape(["chpasswd"], r"""chpasswd[ \w-]{0,20}+<<-? ?['"]?\w++['"]?\r?\n[\w.-]++:(\S++(?>\r?\n[\w.-]++:\S++)*+)"""),
    Hint([" -u"], rf" -[uU] ?[\w.@-]{{1,60}}+ -[pP] ?{_WORD}"),  # whatever the program
    Hint(["echo ", "printf "], rf"{_ECHO}{_WORD}(?= ?(?:>|\| ?(?:sudo )?tee) ?{_SECRET_FILE})"),
    Hint(["echo ", "printf "], rf"{_ECHO}{_after(':')}(?= ?\| ?base64)"),
    Hint(["printf "], rf"""printf ['"][\w: ]{{0,40}}?(?i:pass\w*+|token|secret|key) ?[=:] ?%s[\\n]*+['"] {_WORD}"""),
    Command("ConvertTo-SecureString", rf"(?i:ConvertTo-SecureString(?: +-String)?) +{_WORD}"),
    Shape(["printf "], r"""printf ['"](?:%s\\n){1,3}['"] ([^|\n$]{1,200}?) \| ?(?:sudo )?(?:smb)?passwd"""),
    Hint([" /p"], rf" /(?i:pass|password):{_WORD}"),
    Hint(["_command", "-command"], rf"""(?:(?<=password)|(?<=passphrase)).command[ =]++["']echo {_WORD}"""),
    PipedPassword(),
)
