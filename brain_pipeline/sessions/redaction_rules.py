"""Secrets that a scanner for source code lets through: passwords in prose, assignments, and keys cut short.

Each pattern opens with literal text, which `re` can skip ahead to, and no repetition in it can backtrack far.
"""

import re
from collections.abc import Iterator

Span = tuple[int, int]

# A provider's rule wants the exact length, and sometimes the key's other half. Most of a key is still a secret.
_KEY = re.compile(
    rb"(?:sk-|sk_live_|sk_test_|rk_live_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|xai-|hf_|gsk_|npm_"
    rb"|pypi-|AIza|ya29\.)(?P<body>[\w-]{16,}+)"
    rb"|A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"
    rb"|eyJ[\w-]{8,2000}+\.eyJ[\w-]{8,}+(?:\.[\w-]++)?"
)
_RANDOM_RUN = re.compile(rb"[A-Za-z0-9]{16}|[a-z][A-Z0-9]++[a-z]++[A-Z0-9]")
_PRIVATE_KEY = re.compile(
    rb"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    rb"(?:(?:[\s>]|\\[rn])*+(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*+|[A-Za-z0-9+/=]{16,}+))*+"
    rb"(?:[\sA-Za-z0-9+/=\\>.]{0,200}+-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----)?"
)
_URL_PASSWORD = re.compile(rb"://[^\s:/\[\]]{0,200}+:(?!\d{1,5}[/?#,\"'])([^\s\"'<>]{1,200})@(?=[\w\[])")

# The patterns below read lower-cased text. The first finds the word, and the others what follows it.
_LABEL = re.compile(
    "pass(?:word|wd|phrase|code|wort)?|pwd|pw|secret|token|key|credentials?|authorization|bearer|cookie|pin|curl|mysql"
    "|contraseña|mot de passe|senha|パスワード|暗証番号|密码|密碼|비밀번호".encode()
)
_VALUE = (
    rb"(?:\\?\"(?P<double>[^\"\n]{1,500}?)\\?\"|'(?P<single>[^'\n]{1,500}+)'|`(?P<ticked>[^`\n]{1,500}+)`"
    # A bare value ends at Chinese or Japanese text, which follows without a space.
    rb"|[\"'`]?(?P<bare>(?:[^\s\"'`;&\xe3-\xe9\xef]|[;&](?![\w-]{1,40}=|[\s&]))++))"
)
_ASSIGNED = re.compile(
    rb"(?:_?(?:base|prod|dev|test|value|\d))?[\\\"'`*\]]{0,3}[ \t]{0,20}(?:: ?str ?=|:=|=>|=(?!=)|:(?!:))"
    rb"(?:\*\*(?= ))?[ \t]{0,20}(?:(?:bearer|basic|token) )?" + _VALUE
)
_TOLD = re.compile(
    rb"(?:(?: (?:for|to|of|on|at)(?: [^\s]{1,40}+){1,5}?)? (?:is|was|ist|est|es|to)(?: now| still| just| set to)?:?\s"
    + "| ?(?:は|是|为|為|：|는)：? ?)".encode()
    + _VALUE
)
_BESIDE = re.compile(rb" " + _VALUE)
_OPTION = {
    b"curl": re.compile(rb"[^\n]{0,300}? (?:-u|--user)[ =]?[\"']?[^\s:]{1,100}+:(?P<bare>[^\s\"']++)"),
    b"mysql": re.compile(rb"[^\n]{0,300}? -p" + _VALUE),
}
_TOKEN_LABELS = (b"token", b"key", b"credential", b"credentials", b"authorization", b"bearer", b"cookie", b"secret")
_KIND_OF_KEY = re.compile(
    rb"(?:api|access|secret|private|auth|account|signing|encryption|master|license|client|app|service|admin)[ _-]?$"
)
_NOT_A_VALUE = re.compile(
    rb"\[redacted\].*|\$[A-Z_]+|\$[{(].*|%\(?\w+[%)]s?|<.*>|\{.*|[*x.]+|[a-z_.]*[a-z_][(\[].*|\w+://.*|[~.]?/[\w./-]*"
    rb"|[A-Za-z_]+(?:\.[A-Za-z_]+)+[!)]*|(?i:your[\w-]*|[a-z_]*(?:password|secret|token|key)\)*)"
    rb"|(?i:none|null|nil|true|false|undefined|str|string|bytes|text|required|optional|yes|no)\W*"
)
_HASH_OR_UUID = re.compile(rb"[0-9a-f]{40}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_WORDS = re.compile(rb"[A-Za-z\x80-\xff][a-z\x80-\xff]*+(?:[-_/ ][a-z\x80-\xff]++)*+\W*")
_LINE_END = re.compile(rb"[ \t\r]*+(?:\n|\Z)")
_UNLIKE_A_WORD = re.compile(rb"[\d!@#$%^&*+=]|[a-z][A-Z]")


def typed_secrets(data: bytes) -> Iterator[Span]:
    for key in _KEY.finditer(data):
        # Inside a word, as in `task-master-ai-server`, or made of words, as in `sk-learn-pipeline-notes`, it is a name.
        if _starts_word(data, key.start()) and (not key["body"] or _RANDOM_RUN.search(key["body"])):
            yield key.span()
    yield from (key.span() for key in _PRIVATE_KEY.finditer(data) if key[0].count(b"-----") > 2 or key[0][-1:] != b"-")
    yield from (url.span(1) for url in _URL_PASSWORD.finditer(data) if not url[1].startswith((b"${", b"{")))
    lowered, position = data.lower(), 0
    while label := _LABEL.search(lowered, position):
        position = label.end()
        if not lowered[position : position + 1].isalpha() and (span := _value_after(label, data, lowered)):
            yield span
            position = span[1]


def _starts_word(data: bytes, start: int) -> bool:
    before = data[max(start - 3, 0) : start]
    return not before[-1:].isalnum() or before.endswith((b"\\n", b"\\t", b"%20", b"%3D"))


def _value_after(label: re.Match[bytes], data: bytes, lowered: bytes) -> Span | None:
    word, (start, end) = label[0], label.span()
    if word in (b"pass", b"pin", b"pw") and not _starts_word(data, start):
        return None
    for pattern in [_OPTION[word]] if word in _OPTION else [_ASSIGNED, _TOLD, _BESIDE]:
        if not (found := pattern.match(lowered, end, end + 5_000)):
            continue
        quoted = found.lastgroup != "bare"
        value_start, value_end = found.span(found.lastgroup or 0)
        value = data[value_start:value_end] if quoted else data[value_start:value_end].rstrip(b".,:)}")
        if len(value) < 3 or _NOT_A_VALUE.fullmatch(value):
            return None
        span = (value_start, value_start + len(value))
        if word in _OPTION:
            return span
        before = lowered[max(start - 12, 0) : start]
        if word in _TOKEN_LABELS:
            # `DB_SECRET=` and `api key:` name a credential. A plain `key` or `token` is as often something else.
            named = word != b"key" or _KIND_OF_KEY.search(before) is not None or data[start - 1 : end] == b"_KEY"
            return span if _is_token(value, word, named=named, assigned=pattern is _ASSIGNED) else None
        if word == b"pin":
            return span if value.isdigit() and 4 <= len(value) <= 8 and pattern is not _BESIDE else None
        if word == b"pass" and not before.endswith((b"_", b"-")):
            return span if pattern is _ASSIGNED and _is_mixed(value) else None
        if pattern is _BESIDE:
            return span if before.endswith(b"--") or (len(value) >= 6 and _is_mixed(value)) else None
        stands_alone = b"=" in lowered[end:value_start] or _LINE_END.match(data, value_end) is not None
        if quoted or _UNLIKE_A_WORD.search(value.rstrip(b"!*").lstrip(b"*")) or (pattern is _ASSIGNED and stands_alone):
            return span
        # Words joined by hyphens are a passphrase, where `password is case-sensitive` is a remark.
        return span if value.count(b"-") + value.count(b"_") >= 2 else None
    return None


def _is_token(value: bytes, word: bytes, *, named: bool, assigned: bool) -> bool:
    if not value.isascii() or b" " in value:
        return False
    if not named:
        return len(value) >= 24 and _is_mixed(value) and not _HASH_OR_UUID.fullmatch(value) and _is_random(value)
    if not assigned:
        return len(value) >= 16 and _is_mixed(value) and (_is_random(value) or bool(_HASH_OR_UUID.fullmatch(value)))
    if _WORDS.fullmatch(value):
        return len(value) >= (8 if word == b"secret" else 20) and (word == b"secret" or value.isalpha())
    return len(value) >= 8 and (_is_mixed(value) or _is_random(value) or (len(value) >= 12 and value.isdigit()))


def _is_mixed(value: bytes) -> bool:
    return re.search(rb"\d", value) is not None and re.search(rb"[A-Za-z]", value) is not None


def _is_random(value: bytes) -> bool:
    return _RANDOM_RUN.search(value) is not None
