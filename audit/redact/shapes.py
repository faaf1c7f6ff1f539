"""Secrets that their own shape gives away: vendors' tokens, private keys and password hashes."""

import re
from collections.abc import Sequence

from audit.redact.detector import MARGIN, Span, compiled
from audit.redact.values import looks_like_password, secret_of


class Shape:
    """A pattern that starts at one of its anchors. Its last group is the secret; with none, all of it is."""

    def __init__(self, anchors: Sequence[str], pattern: str) -> None:
        self.anchors, self._pattern = anchors, pattern

    def examine(self, data: bytes, at: int) -> tuple[Sequence[Span], int]:
        match = compiled(self._pattern).match(data, at)
        return (self._secrets(match), match.end()) if match else ((), at)

    def _secrets(self, match: re.Match[bytes]) -> list[Span]:
        return secret_of(match)


class Hint(Shape):
    """A pattern that says too little by itself, so its secret must look like one too."""

    def _secrets(self, match: re.Match[bytes]) -> list[Span]:
        return [(start, end) for start, end in secret_of(match) if looks_like_password(match.string[start:end])]


def _token(prefixes: str, body: str) -> Shape:
    """A vendor's prefix at the start of a word, which may follow an escaped line break or a URL escape."""
    starts_word = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=\s-[a-z]))"
    anchors = prefixes.split()
    return Shape(anchors, rf"{starts_word}(?:{'|'.join(anchors).replace('.', r'[.]')}){body}")


_MIXED = r"(?=[\w-]{0,60}?[A-Za-z0-9]{12})(?=[\w-]{0,60}?[A-Z0-9])"  # as branch names and identifiers are not
_NEWLINE = r"(?:\r?\n|(?:\\{1,2}r)?\\{1,2}n)"
_KEY_LINE = rf"(?>{_NEWLINE})++{MARGIN}[ \t+>#-]*+(?:[A-Za-z0-9+/=]{{16,}}+|[\w+/]*=+|(?:Proc-Type|DEK-Info):[ \w,-]*+)"
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"

SHAPES = (
    _token("AKIA ASIA ABIA ACCA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    _token("sk- rk- pk- sk_ rk_ pk_", _MIXED + r"[\w-]{20,}"),
    _token("sk-ant- sk-proj- sk_live_ sk_test_ rk_live_ rk_test_ pk_live_ pk_test_ whsec_", r"[\w-]{16,}"),
    _token("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"\w{30,}"),
    _token("glpat- glrt- gldt- glptt- glcbt- glsoat- glft- glimt- glagent- gloas-", r"[\w-]{20,}(?:\.[\w.]{2,}\w)?"),
    _token("xoxa- xoxb- xoxc- xoxd- xoxe- xoxp- xoxr- xoxs- xapp-", r"\d[\w-]{10,}"),
    _token("AIza", r"[\w-]{35}"),
    _token("GOCSPX- ya29. 1//0", r"[\w-]{20,}(?:\.[\w-]+)*"),
    _token(
        "npm_ hf_ gsk_ xai- r8_ pplx- lin_api_ ntn_ secret_ sbp_ rubygems_ dapi pul- re_",
        r"(?=[a-zA-Z]{0,60}\d)[A-Za-z0-9]{30,}",
    ),
    _token("hf_", r"[A-Za-z]{34}\b"),
    _token("dop_v1_ doo_v1_ dor_v1_ shpat_ shpca_ shppa_ shpss_ key-", r"[0-9a-f]{32,}"),
    _token("pypi-AgE dckr_pat_ hvs. hvb. hvr. tskey- glsa_ glc_ sntrys_ sntryu_ nfp_ figd_ ops_eyJ", r"[\w+/=-]{20,}"),
    _token(
        "ATATT3 ATBB PMAK- NRAK- sq0atp- sq0csp- xkeysib- dp.pt. dp.st. pscale_ fm2_ EAACEdEose0cBA", r"[\w+/=-]{20,}"
    ),
    _token(
        "SWMTKN-1- sb_secret_ lsv2_ hcaik_ dt0c01. cfut_ rnd_ tvly- nvapi- pcsk_ sgp_ sqp_ squ_",
        _MIXED + r"[\w.-]{24,}",
    ),
    _token("SG.", r"[\w-]{16,64}\.[\w-]{16,}"),
    _token("AGE-SECRET-KEY-", r"[A-Z0-9]{50,}"),
    _token("eyJ", r"(?<![_-]eyJ)[\w-]{8,}+(?:\.[\w-]*+){2,4}"),
    _token("eyJhdXRocyI6 eyJhIjoi", r"[\w+/=-]{40,}"),  # Docker's logins and a Cloudflare tunnel's token, in base64
    _token("LS0tLS1CRUdJTi", r"(?:BSU0Eg|BFQyBQ|BQUklW|BPUEVO)[A-Za-z0-9+/=]{40,}"),  # a private key, in base64 again
    Shape([":AA"], r"(?<=\d{8}):(AA[\w-]{30,})"),  # Telegram
    Shape(["::server:", "::node:"], r"(?<=[0-9a-f]{32})::\w+:(\w{16,})"),  # k3s
    Shape(["{SHA}", "{SSHA"], r"\{\w{3,8}\}([A-Za-z0-9+/=]{20,})"),
    Shape(["{PLAIN}"], r"\{PLAIN\}([^\s:\"']++)"),
    Shape(["/IncomingWebhook/"], r"/IncomingWebhook/([\w/-]{32,})"),
    Shape([".atlasv1."], r"\.atlasv1\.([\w=-]{40,})"),
    Shape(["hooks.slack.com/"], r"hooks\.slack\.com/\w{1,20}/([\w/]{20,})"),
    Shape(["/api/webhooks/"], r"/api/webhooks/\d{1,30}/([\w-]{40,})"),
    Shape(["$1$", "$2a$", "$2b$", "$2y$", "$5$", "$6$", "$y$", "$apr1$", "$argon2"], r"\$\w{1,8}\$([\w./$=,+]{20,})"),
    Shape(
        ["-----BEGIN "],
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"((?>(?!-----)[\s\S]){16,20000}+(?=-----END)"
        rf"|(?>{_KEY_LINE})++(?:{_NEWLINE}[A-Za-z0-9+/]+\Z)?|[ A-Za-z0-9+/=]{{40,}})",
    ),
    Shape(["-----BEGIN OpenVPN"], rf"-----BEGIN OpenVPN [\w -]{{1,30}}?-----((?>{_KEY_LINE})++)"),
    Shape(  # the first line of a private key, without its header
        ["b3BlbnNzaC1rZXktdjE", "IBAAKC", "IBADANBgkqhkiG9w0BAQEFAASC"],
        rf"(?:b3BlbnNzaC1rZXktdjE|(?<=MII...)IBA[AD])[A-Za-z0-9+/=]{{32,}}+(?>{_KEY_LINE})*+",
    ),
    Shape(["Private-Lines:"], rf"Private-Lines: \d+((?>{_KEY_LINE})++)"),
    Shape(["@pve!", "@pam!", "@pbs!"], rf"@\w+![\w.-]{{1,80}}+[=: ]({_UUID})"),
    Shape(["PVE:", "PBS:"], r"P\w\w:[\w.@!-]{1,80}+:[0-9A-F]{8}::([\w+/=%]{20,})"),
    Shape(["full-tokenid"], rf"full-tokenid[\s\S]{{0,600}}?value\W{{1,200}}?({_UUID})"),
)
