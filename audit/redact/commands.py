"""Secrets that only the program gives away: `-p` is a password to mysql and a port to ssh."""

from collections.abc import Sequence

from audit.redact.detector import Span, compiled, quoted, secret_of

_REST_OF_COMMAND = rf"(?<![A-Za-z0-9_.-])(?:\\\r?\n|{quoted(400)}|[^\n;|&]|&(?![& ]))*+"
_WORD = rf"""(?:{quoted()}|((?!-)[^\s"'`;|\\]++))"""
_PASSWORD_OF_LOGIN = (
    r"""(?:"[^"\n:%]{0,200}+[:%]([^"\n]++)"|'[^'\n:%]{0,200}+[:%]([^'\n]++)'|[^\s:%]{0,200}+[:%]([^\s"']++))"""
)


class Command:
    """Between one of the programs and the end of its command, the last group of each match is a secret."""

    def __init__(self, programs: str, pattern: str) -> None:
        self.anchors: Sequence[str] = programs.split("|")
        self._pattern = pattern

    def examine(self, data: bytes, at: int) -> tuple[Sequence[Span], int]:
        command = compiled(_REST_OF_COMMAND).match(data, at)
        if not command:
            return (), at
        matches = compiled(self._pattern).finditer(data, at, command.end())
        return [span for match in matches for span in secret_of(match)], command.end()


class PipedPassword:
    """`echo SECRET | sudo -S` and its kin, found from the program that reads."""

    anchors: Sequence[str] = ("chpasswd", "sudo -S", "-stdin", "passwd ")
    _ECHO = rf"(?:echo|printf)(?: -\w+| ['\"]%s[\\n]*['\"])* +{_WORD} *\|[^|\n;]*\Z"

    def examine(self, data: bytes, at: int) -> tuple[Sequence[Span], int]:
        start = max(0, at - 300)
        is_piped = data[at : at + 7] != b"sudo -s" and b"|" in data[start:at]
        match = compiled(self._ECHO).search(data, start, at) if is_piped else None
        return secret_of(match) if match else (), at


COMMANDS = (
    Command("mysql|mariadb|mycli|7z |7za |unrar ", rf"\s-p(?!(?:rint[0f]?|rune|erm|ath|\d+:\d+)\b){_WORD}"),
    Command("sshpass", rf"sshpass(?: +-[ev])* +-p *{_WORD}"),
    Command("docker login|podman login|az login|oc login|registry login|mongo|useradd|usermod", rf"\s-p +{_WORD}"),
    Command("ipmitool|sqlcmd|bcp |mosquitto_|zip |unzip ", rf"\s-P +{_WORD}"),
    Command("redis-cli|valkey-cli", rf"\s(?:-a|AUTH) +{_WORD}"),
    Command("ldapsearch|ldapadd|ldapmodify|ldapdelete|ldappasswd|ldapwhoami", rf"\s-w +{_WORD}"),
    Command("snmpwalk|snmpget|snmpset|snmpbulk", rf"\s-[cAX] +{_WORD}"),
    Command(
        "curl|smbclient|rpcclient|http ", rf"\s(?:-[a-zA-Z]{{0,4}}[uU]|--user|--proxy-user)[ =]*{_PASSWORD_OF_LOGIN}"
    ),
    Command("openssl", rf"\s(?:-k +|-pass\w* +[\"']?pass:){_WORD}"),
    Command("htpasswd", rf"htpasswd +-[a-zA-Z]*b[a-zA-Z]* .* {_WORD} *\Z"),
    Command("mysqladmin|mariadb-admin", rf"\spassword +{_WORD}"),
    Command("wpa_passphrase", rf"wpa_passphrase +\S+ +{_WORD}"),
    Command("ConvertTo-SecureString", rf"(?i:ConvertTo-SecureString(?: +-String)?) +{_WORD}"),
    PipedPassword(),
)
