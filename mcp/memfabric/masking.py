"""Keeping secrets out of the memory: credentials, and what the user has marked as private.

A credential is recognised by its shape or by what it is called. One with neither gets through.
"""

import re

MASK = "[masked]"

_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase)|(?<![a-z])pwd|[_.-]pass|\bpass(?==)|secret|token|credentials?"
    r"|(?:api|access|account|auth|client|encryption|license|master|private|secret|signing)[ _-]?key"
    r"|(?-i:_KEY)|secret_key_base)"
)
_QUOTED = r"""[bru]?(?:"{3}|")([^"\n]{1,500})"|[bru]?(?:'{3}|')([^'\n]{1,500})'|`([^`\n]{1,500})`"""
_VALUE = rf"""(?:{_QUOTED}|(?P<bare>[^\s"'`]+))"""
_TYPE = r"(?:&(?:'static )?)?[\w.]{1,40}+(?:[\[<][\w.,| \[\]<>]{1,60}[\]>])?\??"
_SHAPES = (
    r"(?:sk|rk)[-_](?=[\w-]{0,60}(?:\d|\w{20}))[\w-]{20,}",  # OpenAI, Anthropic, Stripe
    r"(?:gh[pousr]|github_pat|npm|hf|gsk|whsec|shp(?:at|ss)|dop_v1|sbp|sb_secret|lin_api|ntn)_\w{20,}",
    r"(?:glpat|xox[a-z]|xapp|pypi|xai|GOCSPX)-(?=[\w-]{0,60}\d)[\w-]{16,}",
    r"mf[tarc]_[\w-]{43}",  # MemFabric's own
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}",
    r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",  # A JSON web token
    r"\d{8,10}:AA[\w-]{30,}",  # Telegram
)
_KEY = rf"(?<![^\W_]|-)(?<![^\W_]_)({'|'.join(_SHAPES)})"
_PRIVATE_KEY = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----((?s:.+?))(?=-----END |\Z)"
# A key has such a stretch. A name that only starts like one, such as `sk-hynix-earnings-for-2026`, does not.
_RANDOM_STRETCH = r"[A-Za-z0-9+/]{16}"
# The body of a private key is long lines of base64 and a shorter last one. In JSON, its line breaks are escaped.
_LINE_BREAK = r"(?:\s|\\[rn])++"
_KEY_LINES = rf"[A-Za-z0-9+/=]{{40,}}(?:{_LINE_BREAK}[A-Za-z0-9+/=]++(?:(?<=\S{{40}})|(?=(?:{_LINE_BREAK})?\Z)))*"
# In each of these patterns, the last group that matched is the secret.
_CERTAIN = (
    _PRIVATE_KEY,
    _KEY,
    r"://[^\s:/@]{0,200}:([^\s/]{1,500})@",
    r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]+)",
    r"""(?i)\bauthorization["']?\s?[:=]\s?["']?(?:bearer|basic|token) ([\w.~+/=-]{6,})""",
    r"(?i)\bbearer (?=[\w.~+/-]{0,60}\d)([\w.~+/=-]{12,})",
    r"(?i)\bcookie: ?([\w.-]{1,100}=[^\n\"']+)",
    r"""\bcurl\b[^\n]{0,300}? (?:-u|--user) ?["']?[^\s:]{1,100}:([^\s"']+)""",
    r"\bmysql\w{0,8} [^\n]{0,200}?(?<= )-p(\S+)",
    # A call that sets a name, or gives its default.
    rf"""(?i)(?:define|set|put|get|env)\w{{0,20}}+\( ?["'][\w.-]{{0,60}}?{_SECRET_NAME}["'], ?(?:{_QUOTED})""",
    # An XML element, unless it holds a variable.
    rf"(?i)<([\w:.-]{{0,60}}?{_SECRET_NAME})(?: [^<>]{{0,200}}+)?>(?!\$?\{{)([^<]{{1,500}}+)</\1>",
)
# These stand between a name and its value.
_SEPARATORS = (
    rf"""(?:\??: ?{_TYPE}(?: ?\| ?{_TYPE}){{0,3}} |:? ?(?:str|string|bytes) ?)= ?(?=[bru]?["'`])""",  # A declaration
    r"""["'] value=(?=["'])""",  # XML attributes
    r"""["'*`]{0,2}(?:\[\d{0,4}\]|\])?[ \t]{0,20}(?:=>|:=|[:=](?![:=]))\*{0,2}[ \t]{0,20}""",
)
_ASSIGNED = rf"(?i){_SECRET_NAME}(?:{'|'.join(_SEPARATORS)}){_VALUE}"
_PURPOSE = r"(?: (?:for|of|to) (?:\S{1,40} ){0,3}?\S{1,40}(?= is))?"  # As in `the password for the wifi is`.
_IN_PROSE = rf"(?i){_SECRET_NAME}{_PURPOSE}(?: is| was| to)?:? {_VALUE}"
# Code that only speaks of a secret: a variable, a call, a type or a placeholder.
_CODE = (
    r"\$(?:[A-Z_]+\W*|[{(].*)|[<{\[].*|[A-Za-z_.]++[(\[].*|\W+"
    r"|(?i:[a-z_.]{1,60}\.[a-z_]{0,40}(?:password|secret|token|key))\W*"
    r"|(?i:str|string|bytes|int|bool|boolean|number|none|null|nil|true|false|undefined|await|new|token|password|secret)\W*"
)
# If a word goes on after a bracket, the bracket is part of a password and not of code.
_RUN_ON = r"[)\]][A-Za-z0-9]"
# In NAME=value, as a shell or a .env file has it, only a plain call or placeholder is code.
_PLAIN_BRACKETS = r"[^(\[{]*|\$.*|\{\{.*|\{\w+\}\W*|\[\w+\]\W*|[a-z]\w*\.[\w.]+[(\[].*|[a-z]+_\w+[(\[].*|\w+[(\[]\W*"


def for_archive(text: str) -> str:
    """Return a message as it may be stored or sent to a server."""
    return mask(without_private(text))


def without_private(text: str) -> str:
    """Leave out what stands between `<private>` and `</private>`. A tag that is never closed hides the rest."""
    kept, depth = [], 0
    for part in re.split(r"(?i)(</?private(?:\s[^<>]{0,200})?>)", text):
        if re.fullmatch(r"(?i)<private(?:\s[^<>]*)?>", part):
            depth += 1
        elif depth and re.fullmatch(r"(?i)</private\s*>", part):
            depth -= 1
        elif not depth:
            kept.append(part)
    return "".join(kept).strip()


def known_key(text: str) -> str:
    """Name the kind of key that the text holds, or return "". Only keys of a known shape count."""
    for kind, pattern in ("a private key", _PRIVATE_KEY), ("an API key or token", _KEY):
        if any(re.search(_RANDOM_STRETCH, found[1]) for found in re.finditer(pattern, text)):
            return kind
    return ""


def mask_keys(text: str) -> str:
    """Replace only the keys of a known shape by `[masked]`. Unlike `mask`, it takes no word of ordinary prose."""
    text = re.sub(_PRIVATE_KEY, lambda found: re.sub(_KEY_LINES, MASK, found[0]), text)
    return re.sub(_KEY, lambda found: MASK if re.search(_RANDOM_STRETCH, found[0]) else found[0], text)


def mask(text: str) -> str:
    """Replace each credential by `[masked]`."""
    for pattern in _CERTAIN:
        text = re.sub(pattern, _hidden, text)
    return re.sub(_IN_PROSE, _hidden_if_no_word, re.sub(_ASSIGNED, _hidden_unless_code, text))


def _hidden(found: re.Match[str]) -> str:
    start, end = found.span(found.lastindex or 0)
    return found.string[found.start() : start] + MASK + found.string[end : found.end()]


def _hidden_unless_code(found: re.Match[str]) -> str:
    value = found["bare"]
    if not value or not re.fullmatch(_CODE, value) or re.search(_RUN_ON, value):
        return _hidden(found)
    is_variable = re.search(r"[A-Z]=\Z", found[0].removesuffix(value))
    return _hidden(found) if is_variable and not re.fullmatch(_PLAIN_BRACKETS, value) else found[0]


def _hidden_if_no_word(found: re.Match[str]) -> str:
    """In prose an ordinary word is no secret, as in `the password is wrong`."""
    value = found[found.lastindex or 0].rstrip(".,;:!?)")
    is_odd = len(value) >= 6 and re.search(r"[\d!@#%^&*+]|\w-\w+-\w", value)
    is_quoted_password = not found["bare"] and re.match(r"(?i)pass\w+ .{0,170}?(?:is|was|to)\b", found[0])
    return _hidden_unless_code(found) if is_odd or is_quoted_password else found[0]
