"""Secrets that their place gives away: in a URL, a connection string, SQL, a function's arguments or a manifest."""

from collections.abc import Sequence

from audit.redact.detector import MARGIN, QUOTED, Span, compiled, line_before
from audit.redact.shapes import Hint, Shape
from audit.redact.values import secret_of

_BYTES_AHEAD, _LONGEST_REST = 100, 300  # one search serves all anchors ahead, and their matches go on
_ARGUMENT = r"""\s*+(?:"[^"\n]{0,300}+"|'[^'\n]{0,300}+'|[\w$.>-]{1,80}+)\s*+,"""

_ON_THE_NEXT_LINE = rf"""(?x) (?i: pass(?:word|wort|phrase) | token | secret | (?<=api.)key )
    (?: ["']?: | [ ][^\n:]{{0,80}}+: | "\]=> ) [ ]?\r?\n \s{{0,40}}+ {MARGIN} [ \t]{{0,40}}+
    (?:string\(\d++\)[ ])? ["']? ([^\s"':;,]{{7,200}}+) ["']?,?\r? (?:\n|\Z)"""
_USER_AND_PASSWORD = (
    r"(?i:login:|log ?in (?:with|as|is)|anmelden mit) [\w.@-]{1,40}+(?: / |[/:])([^\s,]{1,80}(?<![.)]))"
)
# It may as well be a user or a state, so it needs a digit that a letter follows, and both cases.
_LOGIN_IS = r"""(?x) (?i:login[ ]ist?) [ ] (?=\S{0,80}?[A-Z]) (?=\S{0,80}?[a-z]) (?=\S{0,80}?\d[A-Za-z])
    ([^\s,@"'`]{8,80}(?<![.)])) (?=[.)]*+(?:[\s,"'`]|\Z))"""


class Line:
    """A pattern with an anchor in its middle, so it is sought from the start of the anchor's line."""

    def __init__(self, anchors: Sequence[str], pattern: str) -> None:
        self.anchors, self._pattern = anchors, pattern

    def examine(self, data: bytes, at: int) -> tuple[Sequence[Span], int]:
        start = at - len(line_before(data, at))
        examined = at + _BYTES_AHEAD
        matches = compiled(self._pattern).finditer(data, start, examined + _LONGEST_REST)
        return [span for match in matches if match.start() < examined for span in secret_of(match)], examined


class KubernetesSecret:
    """Every value under `data` and `stringData`, which kubectl prints before `kind` and people write after it."""

    anchors: Sequence[str] = ("kind: Secret", '"kind": "Secret"', '"kind":"Secret"')
    _END = r'\n---|\n- apiVersion|\bkind: |"kind": |\Z'
    _BLOCK = rf"""(?mx) ^{MARGIN}([ ]*+)(?:data|stringData):[ ]*\r?\n ((?>{MARGIN}\1[ ].*+\n?)++)
        | "(?:data|stringData)":[ ]?\{{ ([^{{}}]++)"""
    _VALUE = rf"""(?mx) ":[ ]?{QUOTED} | ^{MARGIN}[ ]++ (?: [\w.-]++:[ ]++ (?:[|>]-?$|{QUOTED}|(\S++)) | (\S.*+) )"""

    def examine(self, data: bytes, at: int) -> tuple[Sequence[Span], int]:
        if not compiled(r'"?kind"?: ?"?Secret\b').match(data, at):
            return (), at
        ending = compiled(self._END).search(data, at + 6)
        end = ending.start() if ending else len(data)
        start = max(0, data.rfind(b"kind", 0, at))
        start = max(start, data.rfind(b"apiVersion", start, at), data.rfind(b"\n---", start, at))
        blocks = compiled(self._BLOCK).finditer(data, start, end)
        values = (
            value
            for block in blocks
            for value in compiled(self._VALUE).finditer(data, *block.span(block.lastindex or 0))
        )
        return [span for value in values if value.lastindex for span in secret_of(value)], end


def _argument(functions: str, position: int) -> Shape:
    names = functions.split()
    pattern = rf"(?:{'|'.join(names)})\((?:{_ARGUMENT}){{{position - 1}}}\s*+{QUOTED}"
    return Shape([f"{name}(" for name in names], pattern)


FORMATS = (
    Shape(
        ["://"],
        r"""://[^\s:/?#"'\[]{0,200}+:(?!\d{1,5}[/?#,]|x-oauth-basic@)([^\s/"'\\]{1,300}|[^\s@"'\\]{1,100}@?)@[\w\[$%{/]""",
    ),
    Shape(["://"], r"://((?=[A-Za-z]{0,60}\d)[A-Za-z0-9]{32,200}+)(?::|:x-oauth-basic)?@"),
    Shape([r":\/\/"], r""":\\/\\/[^\s:\\"]{0,200}+:([^\s\\"]{1,300})@\w"""),  # in JSON that PHP wrote
    Shape([":thin:"], r":thin:\w{1,80}+/([^\s@]{1,200}+)@"),
    Line(["@tcp(", "@unix("], r"""(?<![\w.-])[\w.-]++:([^\s"']{1,100}?)@(?:tcp|unix)\("""),
    Line(  # .pgpass
        [":5432:", ":5433:", ":6432:", ":*:"],
        r"""(?<![\w.*-])[\w.*-]++:(?:[56]43\d|\*):[A-Za-z_*][\w.-]*+:[A-Za-z_*][\w.@-]*+:(?!\*)([^\s"']++)""",
    ),
    Shape(["identified "], rf"(?i:identified (?:by|(?:with|via) \w+ (?:by|as|using))(?: password)?)[ (]+{QUOTED}"),
    Shape(["password("], rf"(?<![\w.>])(?:PASSWORD|password)\({QUOTED}\)"),
    Shape(["set password"], rf"(?i:set password)(?: (?i:for) \S{{1,200}}+)? ?= ?{QUOTED}"),
    Shape(["pass"], rf"(?i:pass(?:word)?`? ?= ?(?:md5|sha[12]?|crypt|encrypt))\({QUOTED}"),
    Shape(["?code=", "&code="], r".code=((?=[\w./%-]{0,40}\d)[\w./%-]{20,}+)"),  # of OAuth, or an Azure function
    Shape(["createUser "], rf"createUser \S++ (?:MD5|SHA\S*+) {QUOTED}"),  # SNMP, with the next
    Shape(['" AES "', '" DES "'], rf'" .ES {QUOTED}'),
    Hint(["passw", "passphrase", "token", "secret", "key"], _ON_THE_NEXT_LINE),
    Hint(["login", "log in ", "anmelden "], _USER_AND_PASSWORD),
    Hint(["login is"], _LOGIN_IS),
    Hint(["assword"], r"""assword[^\n]{0,20}?["'}][\s{]{1,20}+send (?:-- )?"([^"\\]{1,80}+)"""),  # expect
    Shape(["community "], r"(?:(?<=\br[ow])|(?<=snmp-server ))community ++([^\s\"']++)"),
    Shape(['"SecureString"'], rf'"SecureString",\s{{0,40}}+"Value": ?{QUOTED}'),
    Shape(["]:587 ", "]:465 "], r"\]:\d++ ++[\w.@+-]++:(\S++)"),  # sasl_passwd
    Shape([" on >"], r" on >([^\s>&/]\S*+)(?= [~+&])"),  # an ACL of Redis
    Line([" as the password", " as password"], r"\b(?i:use) ((?=\S*\d)\S{6,}+) as (?:the )?password"),
    _argument("PDO mysqli mysqli_connect mysql_connect getConnection ftp_login ldap_bind ssh2_auth_password", 3),
    _argument("create_superuser create_user", 3),
    _argument("password_hash make_password bcrypt Hash::make", 1),
    _argument("BasicAuth DigestAuth db.auth login NetworkCredential PasswordCredentials jwt.sign jwt.encode", 2),
    KubernetesSecret(),
)
