"""Removing secrets and private text from what is captured.

Each rule has cheap triggers, and its pattern is compiled only when one is present: compiling them
all would take longer than the rest of the capture hook.
"""

from __future__ import annotations

import re

from sayou_core.text import fence
from sayou_core.text.decode import well_formed

MASK = "[redacted]"
# Of a very long text, only this many characters at each end are kept, to bound the work.
_WINDOW = 100_000

# The words that mark a variable, flag or field as holding a secret.
_NAME = (
    r"(?:password|passwd|passphrase|(?<!by)(?<!com)pass|pwd|secret|token|credentials?|auth|cookie"
    r"|(?:api|access|private|secret|signing|encryption|license|account|master|app)[ _-]?keys?"
    r"|_key|_pw|dsn)"
)
# What may follow such a word in a name, as in DB_PASSWORD_PROD. The excluded suffixes describe a
# secret without holding it, as in PASSWORD_FILE.
_SUFFIX = (
    r"(?:_(?!file|path|dir|url|uri|ttl|id\b|name|type|len|min|max|budget|count|limit|expir|time"
    r"|header|method|mode|provider|enabled|hash|reset|policy|field|prefix|size)[a-z0-9]{1,20}){0,3}"
)
_NAME_TRIGGERS = ("pass", "pw", "secret", "token", "credential", "auth", "cookie", "dsn", "key")
_QUOTED = r"""\\?"(?:[^"\\\n]|\\[^"\n]|\\"(?=\w))*(?:\\?")?|'[^'\n]*'?"""
_VALUE = rf"""(?P<secret>{_QUOTED}|[^\s"'`]+)"""
_SHORT_VALUE = rf"""(?P<secret>{_QUOTED}|[^\s"'`]{{1,500}})"""

# Each rule is (triggers, pattern). The pattern runs only if the lower-cased text contains one of
# the triggers. Its group `secret` is masked, or the whole match if it has no such group.
_RULES: tuple[tuple[tuple[str, ...], str], ...] = (
    (("://",), r"://[^\s/:@]{0,200}:(?!\d+[/?#])(?P<secret>[^\s]{1,300})@(?=[\w\[])"),
    (("@tcp(", "@unix("), r"\w:(?P<secret>[^\s:]{1,200})@(?:tcp|unix)\("),
    (("://",), r"://(?P<secret>[\w-]{20,300})@"),
    (("hooks.slack", "/webhooks/"), r"(?:slack\.com/services|/api/webhooks)/(?P<secret>[\w/-]+)"),
    (
        ("sig=", "signature=", "key="),
        r"(?i)[?&](?:[\w-]{0,20}signature|sig|key)=(?P<secret>[^&\s]+)",
    ),
    (
        ("authorization", "cookie:"),
        r"""(?i)(?:authorization["']?\s*[:=]\s*["']?(?:(?:bearer|basic|token|digest) +)"""
        r"""|cookie: *(?=\S+=))(?P<secret>[^"'\s]+(?:(?<=;) [^"'\s]+)*)""",
    ),
    (("bearer ",), r"(?i)\bbearer +(?P<secret>(?=[a-z._~+/-]{0,80}\d)[\w.~+/=-]{12,})"),
    (
        (
            "sk-",
            "sk_",
            "rk_",
            "whsec_",
            "xox",
            "xapp-",
            "glpat-",
            "npm_",
            "pypi-",
            "hf_",
            "tvly-",
            "xai-",
        ),
        r"\b(?:sk-|[sr]k_(?:live|test)_|whsec_|xox[a-z]-|xapp-|glpat-|npm_|pypi-|hf_|tvly-|gsk_|xai-)"
        r"(?=[a-z_-]{0,80}[A-Z0-9]|[a-z]{20}|[a-z-]{0,12}[a-z]{20})[\w-]{16,}",
    ),
    (
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        r"\b(?:gh[pousr]|github_pat)_\w{20,}",
    ),
    (("akia", "asia", "aiza", "ya29."), r"\b(?:A[KS]IA[A-Z0-9]{16}\b|(?:AIza|ya29\.)[\w-]{30,})"),
    (("eyj",), r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"),
    (("sg.",), r"\bSG\.[\w-]{16,}\.[\w-]{16,}"),
    (("curl",), r"""\s(?:-u *|--user[ =])["']?[^\s:]{0,200}:(?P<secret>[^\s"']+)"""),
    (("mysql", "mariadb"), rf"\b(?:mysql|mariadb)\w{{0,9}} [^\n|;]{{0,200}}?(?<= )-p{_VALUE}"),
    (("sshpass", " login "), rf"\b(?:sshpass|login)(?: [^\n|;]{{0,200}}?)? -p +{_VALUE}"),
    (("redis-cli",), rf"\bredis-cli(?: [^\n|;]{{0,200}}?)? -a +{_VALUE}"),
    (
        ("--pass", "-token", "-secret", "-key"),
        rf"(?i) --[a-z-]{{0,30}}{_NAME} +(?!-|(?:flag|option|argument|and|or|is|to)\b){_VALUE}",
    ),
    (("aws configure", "config set"), rf"(?i) set +\S{{0,80}}{_NAME} +{_VALUE}"),
    (("env ",), rf"(?m)^\s*ENV +(?i:\w{{0,80}}{_NAME}{_SUFFIX}) +{_VALUE}"),
    (("secret set",), rf"\bsecret set [^\n|;]{{0,200}}?(?:--body|-b)[ =]+{_VALUE}"),
    (
        ("-stdin", "--with-token", "secret set"),
        rf"\b(?:echo|printf) +(?:-n +)?{_VALUE} *\|[^\n|]{{0,200}}(?:-stdin|-token|secret set)",
    ),
    (("</pass", "</secret", "token>", "key>"), rf"(?i)<\w{{0,30}}{_NAME}>(?P<secret>[^<\n]+)</"),
    (("value:",), rf"(?i)name: *\w{{0,80}}{_NAME}{_SUFFIX}\s{{1,80}}value: *{_VALUE}"),
    (("identified by", "password '"), r"(?i)(?:identified by|password) +(?P<secret>'[^'\n]*')"),
)
# A name and a value, as in `token: VALUE`. Prose has this shape too ("the token: it expires"), so
# `_is_secret` judges each match.
_ASSIGNMENT = (
    rf"(?i)(?P<name>{_NAME}){_SUFFIX}(?:\\?[\"'`]\]?|\*\*)?"
    rf"(?P<sign>[ \t]*(?::=|=>|=(?!=)|:(?!:))(?:\*\*)?[ \t]*| (?:is|was|to|is now) )"
    rf"`?{_SHORT_VALUE}"
)
# A value made of ordinary words, such as `rate-limit` or `base64-encoded`.
_WORDS = r"(?:[A-Za-z]+|(?i:base|sha|utf|oauth|[hre]s)\d+|argon2\w*)(?:[-._/][a-z]+)*"


def scrub(text: str) -> str:
    """`text` with secrets masked and private blocks removed.

    Call this before shortening a text, because a secret that is cut in half matches no rule.
    """
    text = well_formed(text)
    if "\x1b" in text:
        text = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", text)
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    if "<" in text:
        text = _remove_blocks(_remove_blocks(text, "private", "[private]"), fence.TAG, "")
    if "PRIVATE KEY" in text:
        text = re.sub(
            r"(?s)-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z0-9 ]{0,40}-----|\Z)",
            MASK,
            text,
        )
    if len(text) > 2 * _WINDOW:
        head, tail = text[:_WINDOW].rpartition(" ")[0], text[-_WINDOW:].partition("\n")[2]
        text = f"{head} …\n{tail}"
    lowered = text.lower()
    for triggers, pattern in _RULES:
        if any(trigger in lowered for trigger in triggers):
            text = re.sub(pattern, _mask, text)
    if any(trigger in lowered for trigger in _NAME_TRIGGERS):
        text = _mask_assignments(text)
    return text


def _remove_blocks(text: str, tag: str, mark: str) -> str:
    """Replace each `<tag>` block with `mark`. Blocks may nest; an unclosed one runs to the end."""
    if tag not in text.lower():
        return text
    kept, depth, position = [], 0, 0
    for found in re.finditer(rf"(?i)<\s?(/?)\s?{tag}(?:\s[^<>]{{0,200}})?>", text):
        if not depth:
            kept.append(text[position : found.start()] + ("" if found[1] else mark))
        depth = max(depth - 1, 0) if found[1] else depth + 1
        position = found.end()
    return "".join(kept) + ("" if depth else text[position:])


def _mask(found: re.Match[str]) -> str:
    if "secret" not in found.re.groupindex:
        return MASK
    start, end = (index - found.start() for index in found.span("secret"))
    return found[0][:start] + MASK + found[0][end:]


def _mask_assignments(text: str) -> str:
    pattern = re.compile(_ASSIGNMENT)
    kept, copied, position = [], 0, 0
    while found := pattern.search(text, position):
        if _is_secret(found):
            kept += [text[copied : found.start("secret")], MASK]
            copied = position = _end_of_word(text, found)
        else:
            # A harmless value can hold another assignment: `auth: password=…`.
            position = found.start("secret")
    return "".join(kept) + text[copied:]


def _end_of_word(text: str, found: re.Match[str]) -> int:
    """Where the value ends. The pattern matches only its first 500 characters, to stay linear."""
    rest = len(found["secret"]) == 500 and re.compile(r"\S*").match(text, found.end())
    return rest.end() if rest else found.end()


def _is_secret(found: re.Match[str]) -> bool:
    """Whether an assignment's value looks like a secret, and not a placeholder, code or prose."""
    name, sign, start = found["name"], found["sign"], found.start("secret")
    raw = found.string[start : min(found.end(), start + 200)]
    value, is_quoted = raw.strip("\\\"'").rstrip(".,;:)"), raw[0] in "\\\"'"
    if not value or value.startswith((MASK, "[private]", "${", "$(", "{{")):
        return False
    if re.fullmatch(r"\$[A-Z_]+|<[\w -]+>|(?i:true|false|none|null|bearer)", value):
        return False
    is_variable = name.isupper() and sign == "="
    if not is_quoted and not is_variable and re.match(r"[A-Za-z_.]{3,}[(\[]", value):
        # A call or a subscript is code that fetches the secret, as in `token = fetch(user)`.
        return False
    # Names such as primary_key and sort_key are common, and have short values.
    if name == "_key" and len(value) < 16:
        return False
    is_password = name.lower().startswith(("passw", "passp"))
    if sign == "=" or is_quoted:
        return is_password or is_variable or not (value.isdigit() and len(value) < 6)
    # Any other match may be a sentence, not a secret: "auth: rate-limit logins".
    if re.fullmatch(_WORDS, value) and len(value) < 30:
        ends_line = found.string[found.end() : found.end() + 1] in ("", "\n")
        is_setting = ends_line and not sign.strip()[0].isalpha() and raw == value
        return is_setting and (is_password or name.isupper()) and value not in ("str", "string")
    return is_password or len(value) >= (16 if name.lower() in ("auth", "cookie") else 6)
