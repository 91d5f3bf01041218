"""Removing secrets and private text from what is captured.

Each rule has cheap triggers, and its pattern is compiled only when one is present: compiling them
all would take longer than the rest of the capture hook.
"""

from __future__ import annotations

import re

from sayou_core.text import fence
from sayou_core.text.decode import well_formed

MASK = "[redacted]"
_WINDOW = 100_000  # of a longer text only this much of each end is kept, to bound the work

_NAME = (
    r"(?:pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|auth|cookie|dsn"
    r"|(?:api|access|private|secret|signing|encryption|license|account|master|app)[_-]?key"
    r"|_key(?:_base)?|_pw)"
)
_NAME_TRIGGERS = ("pass", "pw", "secret", "token", "credential", "auth", "cookie", "dsn", "key")
_QUOTED = r"""\\?"(?:[^"\\\n]|\\[^"\n]|\\"(?=\w))*(?:\\?")?|'[^'\n]*'?"""
_VALUE = rf"""(?P<secret>{_QUOTED}|[^\s"'`]+)"""

# (triggers, pattern). The group `secret` is masked, or else the whole match.
_RULES: tuple[tuple[tuple[str, ...], str], ...] = (
    (("://",), r"://[^\s/:@]{0,200}:(?!\d+/)(?P<secret>[^\s]{1,300})@(?=[\w\[])"),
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
        ("sk-", "sk_", "rk_", "whsec_", "xox", "xapp-", "glpat-", "npm_", "pypi-", "hf_", "tvly-"),
        r"\b(?:sk-|[sr]k_(?:live|test)_|whsec_|xox[a-z]-|xapp-|glpat-|npm_|pypi-|hf_|tvly-)"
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
    (("--pass", "-token", "-secret", "-key"), rf"(?i) --[a-z-]{{0,30}}{_NAME} +(?!-){_VALUE}"),
    (("identified by", "password '"), r"(?i)(?:identified by|password) +(?P<secret>'[^'\n]*')"),
)
# Here the value must also look like a secret: "the token: it expires" is prose.
_ASSIGNMENT = (
    rf"(?i)(?P<name>{_NAME})(?:\\?[\"'`]|\*\*)?"
    rf"(?P<sign>[ \t]*(?::=|=>|=(?!=)|:(?!:))(?:\*\*)?[ \t]*| (?:is|was|to|is now) )`?{_VALUE}"
)


def scrub(text: str) -> str:
    """`text` as it may be stored. Call this before cutting: half a secret matches no rule."""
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
    """Blocks may nest, and one that is never closed runs to the end."""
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
            copied = position = found.end("secret")
        else:
            # A harmless value can hold another assignment: `auth: password=…`.
            position = found.start("secret")
    return "".join(kept) + text[copied:]


def _is_secret(found: re.Match[str]) -> bool:
    name, sign, raw = found["name"], found["sign"], found["secret"][:200]
    value = raw.strip("\\\"'").rstrip(".,;)")
    if not value or value.startswith((MASK, "[private]", "${", "$(", "{{")):
        return False
    if re.fullmatch(r"\$[A-Z_]+|<[\w -]+>|[\w.]+[(\[].*|(?i:true|false|none|null|bearer)", value):
        return False
    is_password = name.lower().startswith(("passw", "passp"))
    if name == "_key" and len(value) < 16:  # primary_key, sort_key
        return False
    if sign == "=" or raw[0] in "\\\"'":
        return is_password or name.isupper() or not (value.isdigit() and len(value) < 6)
    is_mixed = len(value) >= 6 and not value.isalpha() and not value.isdigit()
    if sign.strip()[0].isalpha():
        return (is_mixed or is_password) and any(char.isdigit() for char in value)
    ends_line = found.string[found.end() : found.end() + 1] in ("", "\n")
    if ends_line and (is_password or name.isupper()) and value not in ("str", "string"):
        return True
    return len(value) >= 20 or (is_mixed and not re.fullmatch(r"[A-Za-z]+(?:[._/][a-z]+)+", value))
