"""Secrets that a scanner for source code lets through: passwords in prose, assignments, and keys cut short.

A pattern that searches the whole text opens with fixed letters, which `re` skips ahead to: twenty such patterns are
faster than one with twenty alternatives. No repetition in them can backtrack far.
"""

import re
from collections.abc import Iterator

Span = tuple[int, int]

# Labels inside a value this long are not looked at, which would take quadratic time.
_LONG_VALUE = 300

# A provider's rule wants the exact length, and sometimes the key's other half. Most of a key is still a secret.
_KEY_PREFIXES = [b"sk(?:-|_live_|_test_)", b"rk_live_", b"whsec_", b"g(?:h[pousr]_|ithub_pat_|lpat-|sk_)", b"hf_"]
_KEY_PREFIXES += [b"x(?:ox[abeprs]|app|ai)-", b"npm_", b"pypi-", b"AIza", rb"ya29\."]
_KEYS = [
    *(re.compile(prefix + rb"([\w-]{16,}+)") for prefix in _KEY_PREFIXES),
    re.compile(rb"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    re.compile(rb"eyJ[\w-]{8,2000}+\.eyJ[\w-]{8,}+(?:\.[\w-]++)?"),
    # The tokens of Brain's own server.
    re.compile(rb"brain_[0-9a-f]++_[0-9a-f]{64}"),
]
_AMBIGUOUS_PREFIX = re.compile(rb"sk-(?!ant-|proj-|or-v1-)|hf_|npm_|pypi-|xai-|xapp-")
_RANDOM_RUN = re.compile(rb"[A-Za-z0-9]{16}|[a-z][A-Z0-9]++[a-z]++[A-Z0-9]")
_PRIVATE_KEY = re.compile(
    rb"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    rb"(?:(?:[\s>]|\\[rn])*+(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*+|[A-Za-z0-9+/=]{16,}+))*+"
    rb"(?:[\sA-Za-z0-9+/=\\>.]{0,200}+-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----)?"
)
_URL_PASSWORD = re.compile(rb"://[^\s:/\[\]]{0,200}+:(?!\d{1,5}[/?#,\"'])([^\s\"'<>]{1,200})@(?=[\w\[])")

# The patterns below read lower-cased text. The first finds a word, and the others a value after it.
_LABEL_WORDS = ["p(?:ass(?:word|wd|phrase|code|wort)?|wd?|in)", "se(?:cret|nha)", "token", "key", "authorization"]
_LABEL_WORDS += ["bearer", "c(?:redentials?|ookie|ontraseña)", "mot de passe", "パスワード|暗証番号|密码|密碼|비밀번호"]
# Mostly the next word is an ordinary one, and ruling that out here is much faster.
_BEFORE_A_VALUE = rb"(?![a-z]|(?<!-password) (?!(?:is|was|ist|est|es|for|to|of|on|at)\b)[a-z]++[\s.,])"
_LABELS = [
    *(re.compile(b"(?:%b)%b" % (word.encode(), _BEFORE_A_VALUE)) for word in _LABEL_WORDS),
    re.compile(rb"curl\b"),
    re.compile(rb"sshpass\b"),
    re.compile(rb"mysql(?:dump)?\b"),
]
_VALUE = (
    rb"(?:\\?\"(?P<double>[^\"\n]{1,500}?)\\?\"|'(?P<single>[^'\n]{1,500}+)'|`(?P<ticked>[^`\n]{1,500}+)`"
    # A bare value ends at the next assignment, or at Chinese or Japanese text, which follows without a space.
    rb"|[\"'`]?(?P<bare>(?:[^\s\"'`;&\xe3-\xe9\xef]++|[;&](?![\w-]{1,40}=|[\s&]))++))"
)
_ASSIGNED = re.compile(
    rb"(?:_(?:base|prod|dev|test|value)|_?\d)?[\\\"'`*\]]{0,3}[ \t]{0,20}(?:: ?str ?=|:=|=>|=(?!=)|:(?!:))"
    rb"(?:\*\*(?= ))?[ \t]{0,20}(?:(?:bearer|basic|token) )?" + _VALUE
)
_TOLD = re.compile(
    rb"(?:(?: (?:for|to|of|on|at)(?: [^\s]{1,40}+){1,5}?)?"
    rb"(?:(?: (?P<verb>is|was)|'s| ist| est| es| to)(?: now| still| just| set to)?:?|(?<=[a-z]):)\s++"
    + "| ?(?:は|是|为|為|：|는)(?:：|:)? ?)".encode()
    + _VALUE
)
_ELEMENT = re.compile(rb">(?P<element>[^\s<]{1,500}+)</")
_BESIDE = re.compile(rb" " + _VALUE)
# Not `-P3306`, which is a port.
_MYSQL_OPTION = re.compile(rb"[^\n]{0,300}? -p(?!\d{4,5}\s)" + _VALUE)
_OPTIONS = {
    b"curl": re.compile(rb"[^\n]{0,300}? (?:-u|--user)[ =]?[\"']?(?P<bare>[^\s:\"']{1,100}+:[^\s\"']++)"),
    b"sshpass": re.compile(rb" -p ?" + _VALUE),
    b"mysql": _MYSQL_OPTION,
    b"mysqldump": _MYSQL_OPTION,
}
_TOKEN_LABELS = (b"token", b"key", b"credential", b"credentials", b"authorization", b"bearer", b"cookie", b"secret")
_KIND_OF_KEY = re.compile(
    rb"(?:api|access|secret|private|auth|account|signing|encryption|master|license|client|app|service|admin)[ _-]?$"
)

# These read a value as it was written.
_PLACEHOLDER = re.compile(
    rb"\[redacted\].*|\$[A-Z_]+|\$[{(].*|%\(?\w+[%)]s?|<.*>|\{.*|[*x.]+|\w+://.*|[~.]?/[a-z_./-]*"
    rb"|(?i:your[a-z_-]*|none|null|nil|true|false|undefined|str|string|bytes|text|required|optional|yes|no)\W*"
)
_CODE = re.compile(
    rb"(?:[A-Za-z_]\w*+\.)*+[A-Za-z_]++(?:\(|\[).*|[A-Za-z_]\w*+(?:\.[A-Za-z_]\w*+)++(?:[(\[!].*)?"
    rb"|(?:[a-z]\w*_)?(?:password|secret|token|key)(?:\[.*)?"
)
_HASH_OR_UUID = re.compile(rb"[0-9a-f]{40}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_WORDS = re.compile(rb"[A-Za-z][a-z]*+(?:[-_/][a-z]++)*+\W*")
_UNLIKE_A_WORD = re.compile(rb"[\d!@#$%^&*+=]|[a-z][A-Z]|[-_]\w+[-_]")
_LINE_END = re.compile(rb"[ \t\r]*+(?:\n|\Z)")
# After "the password is", these words begin a remark about it, or end the password itself.
_ORDINARY = (
    rb"(?:a|an|the|my|your|our|his|her|their|its|it|i|we|you|this|that|what|which|where|when|if|so|and|but|or|btw"
    rb"|please|in|on|at|to|for|from|of|by|with|as|under|not|no|never|always|also|too|very|quite|only|more|less|already"
    rb"|is|was|now|one|some\w*|any\w*|case|same|different|wrong|right|incorrect|invalid|valid|empty|blank|weak|strong"
    rb"|long|short|safe|secure|secret|private|fine|good|bad|ok|okay|easy|hard|simple|complex|unique|new|old|set|reset"
    rb"|sent|kept|lost|gone|known|unknown|shown|hidden|given|written|forgotten|stolen|here|there|below|above|important"
    rb"|key|enough|necessary|mandatory|essential|crucial|present|null|none|[a-z]+(?:ed|ing|ly|[ai]ble))\b"
)
_PLAIN_PASSWORD = re.compile(rb"(?!correct(?! horse))(?:(?!%b)[a-z]++ ?){1,8}+(?<=[a-z ])(?!-)" % _ORDINARY)


def typed_secrets(data: bytes) -> Iterator[Span]:
    for key in (key for pattern in _KEYS for key in pattern.finditer(data)):
        # Inside a word, as in `task-master-ai-server`, or made of words, as in `sk-learn-pipeline-notes`, it is a name.
        if _starts_word(data, key.start()) and (not _AMBIGUOUS_PREFIX.match(key[0]) or _RANDOM_RUN.search(key[1])):
            yield key.span()
    yield from (key.span() for key in _PRIVATE_KEY.finditer(data) if key[0].count(b"-----") > 2 or key[0][-1:] != b"-")
    yield from (url.span(1) for url in _URL_PASSWORD.finditer(data) if not url[1].startswith((b"${", b"{")))
    lowered, position = data.lower(), 0
    for label in sorted((label for pattern in _LABELS for label in pattern.finditer(lowered)), key=re.Match.start):
        if label.start() < position or not (found := _value_after(label)):
            continue
        if span := _secret_in(found, label, data):
            yield span
            position = span[1]
        elif found.end() - label.end() > _LONG_VALUE:
            position = found.end()


def _starts_word(data: bytes, start: int) -> bool:
    before = data[max(start - 3, 0) : start]
    return not before[-1:].isalnum() or before.endswith((b"\\n", b"\\t", b"%20", b"%3D"))


def _value_after(label: re.Match[bytes]) -> re.Match[bytes] | None:
    word = label[0]
    if word in (b"pass", b"pin", b"pw") and not _starts_word(label.string, label.start()):
        return None
    for pattern in [_OPTIONS[word]] if word in _OPTIONS else [_ASSIGNED, _TOLD, _BESIDE, _ELEMENT]:
        if found := pattern.match(label.string, label.end()):
            return found
    return None


def _secret_in(found: re.Match[bytes], label: re.Match[bytes], data: bytes) -> Span | None:
    word, end, pattern = label[0], label.end(), found.re
    start, stop = found.span(found.lastgroup or 0)
    value = data[start:stop]
    if found.lastgroup == "bare":
        # `NAME=value` on a line of its own is a setting, whatever the value looks like.
        is_setting = data[end:start] == b"=" and _LINE_END.match(data, stop) and not value.endswith((b",", b")"))
        value = value.rstrip(b".,:)}")
        if not is_setting and pattern is not _TOLD and _CODE.fullmatch(value):
            return None
    if len(value) < 3 or _PLACEHOLDER.fullmatch(value):
        return None
    if word in _OPTIONS or (_is_token if word in _TOKEN_LABELS else _is_password)(value, label, found, data):
        return start, start + len(value)
    if word in (b"password", b"passphrase") and pattern is _TOLD and found["verb"] and found.lastgroup == "bare":
        words = _PLAIN_PASSWORD.match(label.string, start)
        return (start, start + len(words[0].rstrip())) if words else None
    return None


def _is_password(value: bytes, label: re.Match[bytes], found: re.Match[bytes], data: bytes) -> bool:
    in_a_name = data[label.start() - 1 : label.start()] in (b"_", b"-")
    if label[0] == b"pin":
        return value.isdigit() and 4 <= len(value) <= 8 and found.re is not _BESIDE
    if label[0] == b"pass" and not in_a_name:
        return found.re is _ASSIGNED and len(value) >= 6 and _is_mixed(value)
    if found.re is _BESIDE:
        is_option = data.endswith(b"--", 0, label.start()) and not value.startswith(b"-")
        return is_option or (len(value) >= 6 and _is_mixed(value) and not re.match(rb"v?\d+\.\d|2FA", value))
    if found.lastgroup != "bare" or _UNLIKE_A_WORD.search(value.rstrip(b"!*").lstrip(b"*")):
        return True
    return found.re is _ASSIGNED and (b"=" in found[0] or _LINE_END.match(data, found.end()) is not None)


def _is_token(value: bytes, label: re.Match[bytes], found: re.Match[bytes], data: bytes) -> bool:
    if len(value) < 8 or not value.isascii() or b" " in value:
        return False
    start, end = label.span()
    is_random = _RANDOM_RUN.search(value) is not None
    # `API_KEY` and `secret key` name a credential. A plain `key` is as often a cache's or a table's.
    is_credential = label[0] != b"key" or _KIND_OF_KEY.search(label.string, max(start - 12, 0), start) is not None
    if not is_credential and data[start - 1 : end] != b"_KEY":
        return len(value) >= 24 and is_random and _is_mixed(value) and not _HASH_OR_UUID.fullmatch(value)
    if found.re is not _ASSIGNED:
        is_marked = found.lastgroup != "bare" or (len(value) >= 16 and (is_random or _HASH_OR_UUID.fullmatch(value)))
        return bool(is_marked) and _is_mixed(value)
    if _WORDS.fullmatch(value):
        # Plain words count in a setting: the value of a variable in capitals, or of anything called a secret.
        is_setting = is_credential and (found.lastgroup != "bare" or b"=" in found[0])
        is_secret = label.string.endswith((b"secret", b"secret_key"), 0, end)
        return is_random or (is_setting and (is_secret or data[start:end].isupper()))
    return is_random or _is_mixed(value) or (len(value) >= 12 and value.isdigit())


def _is_mixed(value: bytes) -> bool:
    return re.search(rb"\d", value) is not None and re.search(rb"[A-Za-z]", value) is not None
