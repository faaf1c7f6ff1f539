"""The commands that only look at a system. In doubt one does not, since the plan of an undo then leaves it out."""

import re

from audit.model.command import Command
from audit.shell import sql
from audit.shell.options import arguments_of, only_informs
from audit.shell.valued_options import spelled_out

_ALWAYS = frozenset(
    """ag apt-cache arch blkid bzcat cal cksum dmidecode dpkg-query findmnt getcap getenforce getfacl getfattr groups
    htop iostat ip6tables-save iptables-save last lastb lastlog ldd locale locate lsattr lsb_release lscpu lsmod lsmem
    lsns lspci lsusb lvdisplay lvs man mktemp mountpoint mpstat mtr namei named-checkconf named-checkzone netstat
    nslookup pg_isready pg_lsclusters pidof pidstat ping6 pstree pvdisplay pveversion pvs sensors sestatus sha512sum
    systemd-cgls systemd-cgtop systemd-detect-virt top tracepath traceroute tty users vgdisplay vgs vmstat w whereis
    who whois xzcat zcat zgrep zless zstdcat""".split()
)
_VERBS = r"(ls|list|status|show|info|inspect|get|logs?|version)"
_OF_ENGINES = rf"({_VERBS}|ps|images|top|stats|port|diff|events|history|df)"
_OF_COMPOSE = r"(ps|ls|logs|top|images|config|port|version)"
_OBJECTS = "(container|image|volume|network|system|service|node|stack|context|pod)"
# How the operands begin.
_BY_OPERANDS = spelled_out(
    {
        "systemctl": r"|status|show|cat|get-default|(is|list|show)-[\w-]+",
        "service|rc-service": r"\S+ (status|configtest)",
        "hostnamectl|timedatectl|localectl|resolvectl|networkctl|loginctl": r"|status|show|query|list[\w-]*",
        "apt|apt-get|aptitude|apt-mark": r"list|show\w*|search|policy|depends|rdepends|changelog",
        "dnf|yum|zypper|apk|snap|flatpak|brew": "list|info|search|check-update|repolist|provides|list-updates",
        "pip|pip3|npm|pnpm|composer|gem": "list|ls|show|freeze|outdated|view|why",
        "docker|podman|nerdctl": rf"({_OBJECTS} )?{_OF_ENGINES}|compose {_OF_COMPOSE}",
        "docker-compose|podman-compose": _OF_COMPOSE,
        "kubectl|oc": "get|describe|logs|top|explain|version|diff|cluster-info|api-resources|auth can-i"
        "|rollout (status|history)|config (view|current-context|get-contexts)",
        "helm": rf"{_VERBS}|history|search",
        "qm|pct": "list|status|config|pending|listsnapshot|df|showcmd",
        "pvesh|pvesm|pvecm|ha-manager|pvesr|pveam": rf"{_VERBS}|nodes|config|available",
        "virsh": r"([\w]+-)?(list|info|dumpxml)|dom(info|state|stats|blklist|iflist|ifaddr)|nodeinfo|version",
        "lxc|incus|pm2|supervisorctl|crictl": rf"{_VERBS}|ps|describe",
        "zfs|zpool": "list|get|status|iostat|diff|holds|history|version",
        "btrfs": r"\w+ (show|list|df|usage|status)",
        "ceph": rf"|health|df|(\w+ ){{0,2}}({_VERBS}|tree|df|stat|dump)",
        "ufw|fail2ban-client|wg|cscli": "status|show|get|version",
        "nft": "list",
        "chronyc": "tracking|sources|sourcestats",
        "certbot": "certificates",
        "mysqladmin|mariadb-admin": "(status|ping|processlist|version|variables|extended-status)$",
        "redis-cli|valkey-cli": "(?i:ping|info|get|keys|scan|ttl|type|dbsize|llen|hgetall|config get)",
        "apachectl|apache2ctl": "configtest|status",
        "caddy": "validate|version",
        "postfix": "check|status",
        "audit": "log|show|search|report|history|diff|check|query|doctor|verify|replay|handover (new|list)",
    }
)
_IP_OBJECT = r"(-\S+ )*(a|addr|address|l|link|r|ro|route|n|neigh|neighbour|rule|netns)"
# All the arguments.
_BY_ARGUMENTS = spelled_out(
    {
        "ip": rf"{_IP_OBJECT}( s| (sh|show|ls|list|get)( .*)?)?",
        "nginx|sshd": r"(-[cf] \S+ )?-q?[tTvV]q?( -q| -[cfC] \S+)*",
        "apachectl|apache2ctl|httpd|apache2": r"-[tSMvV]( -D \S+)?",
        "haproxy": r"-c( -[Vq]| -f \S+)+|-f \S+ -c|-vv?",
        "visudo": r"-c(f? \S+| -f \S+)?",
        "crontab": r"(-u \S+ )?-l( -u \S+)?",
        "iptables|ip6tables": r"(-t \w+ |-[nv]+ )*(-[nvx]*[LS][nvx]*|--list)( -[nvx]+| --line-numbers| -t \w+| \w+)*",
        "firewall-cmd": r"(--(state|permanent|zone=\S+|(list|get|query)-\S+)( |$))+",
        "dpkg": r"(-[lLsS]|--(list|listfiles|status|search|get-selections|print-architecture))( .*)?",
        "rpm": r"(-q\w*|--query)( .*)?",
        "pacman": r"-Q\w*( .*)?",
        "sysctl": r"-a|(-n )?\w[\w./-]*( \w[\w./-]*)*",
        "mount|ifconfig|route|arp|swapon|exportfs|mailq|wg": r"(-[ln]|-an|--show)?",
        "dmesg": r"((-[THkxe]+|--ctime|--level=\S+|(-l|--level) \S+)( |$))*",
        "fdisk|sfdisk|parted": r"(-l|--list)( /\S+)*",
        "smartctl": r"(-[aAHix] )+\S+",
        "mdadm": r"(-[DE]|--detail|--examine)( --scan| /\S+)+",
        "postconf": r"(-[ndh]|\w+)?( \w+)*",
        "postqueue": "-p",
        "php-fpm|node|ruby|perl": "-v",
        "php": r"-[vmi]|-l \S+",
        "openssl": r"(?!.* -(out|keyout|CAcreateserial)\b)(x509|s_client|verify|version)( .*)?",
        "tar": r"-?[vzjJ]*t[vzjJ]*f \S+",
        "nc|ncat": r"-v?zv?( .*)?",
        "make|gmake": r"(\S+ )*(-n|--just-print)( .*)?",
        "command": r"-[vV] .*",
    }
)
_READING_SQL = r"(?is)\s*((select|show|describe|desc|explain|use|\\[dl]\w*\+?|\.tables|\.schema)(\s.*)?)?"
_SQL_THAT_ACTS = r"(?i)\b(into|analyze|setval|nextval|pg_(terminate|cancel|reload|drop|create|promote|switch)\w*)\b"
_SENDING = "-d -F -T --data --data-raw --data-binary --data-urlencode --json --form --upload-file"
_MAX_CHARS = 2000


def only_looks(command: Command) -> bool:
    """Redirects aside. The programs that never write a file are in `READERS`."""
    program, line = command.program, " ".join(command.args)
    picks_a_version = len(command.args) > 1 and arguments_of(command).has("--version")
    if program in _ALWAYS or (only_informs(command) and not picks_a_version):
        return True
    if len(line) > _MAX_CHARS:
        return False
    if program in _BY_ARGUMENTS and re.fullmatch(_BY_ARGUMENTS[program], line):
        return True
    if program in _BY_OPERANDS:
        return bool(re.match(rf"(?:{_BY_OPERANDS[program]})(?: |$)", " ".join(arguments_of(command).operands)))
    return program in sql.PROGRAMS and _only_queries(command)


def acts_without_writing(command: Command) -> bool:
    """Of the programs that write no file."""
    given = arguments_of(command)
    if command.program == "curl":
        return given.has(_SENDING) or given.value("-X --request") not in (None, "GET", "HEAD")
    if command.program == "journalctl":
        return any(option.startswith("--vacuum") for option in given.options)
    return command.program == "kill" and not given.has("-0 -l")


def _only_queries(command: Command) -> bool:
    text = sql.bare_sql(command)
    if not text.strip() or sql.files_named(command) or re.search(_SQL_THAT_ACTS, text):
        return False
    return all(re.fullmatch(_READING_SQL, statement) for statement in text.split(";"))
