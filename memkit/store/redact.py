"""Remove secrets from text. A pattern is compiled and run only when the text holds one of its keywords."""

import re

REDACTED = "[redacted]"

# Name, prefixes, and what follows the prefix.
_TOKENS = (
    ("Anthropic key", "sk-ant-", r"[\w-]{16,}"),
    ("API key", "sk-", r"[\w-]{20,}"),
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"\w{20,}"),
    ("GitLab token", "glpat- glptt- glrt- gldt-", r"[\w-]{20,}(?:\.\w+)*"),
    ("AWS key", "AKIA ASIA", r"[A-Z0-9]{16}\b"),
    ("Google key", "AIza GOCSPX- ya29. 1//0", r"[\w-]{20,}(?:\.[\w-]+)*"),
    ("Slack token", "xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp-", r"[\w-]{10,}"),
    ("Stripe key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", r"[\w+/=]{16,}"),
    ("webhook", "hooks.slack.com/ discord.com/api/webhooks/ discordapp.com/api/webhooks/", r"[\w/-]{30,}"),
    ("JSON web token", "eyJ", r"[\w-]{15,}(?:\.[\w-]+)*=*"),
    ("package registry token", "npm_ rubygems_", r"[A-Za-z0-9]{30,}"),
    ("PyPI token", "pypi-Ag", r"[\w-]{20,}"),
    ("Docker token", "dckr_pat_", r"[\w-]{20,}"),
    ("model provider key", "hf_ gsk_ r8_ xai- pplx-", r"[A-Za-z0-9]{30,}"),
    ("SendGrid key", "SG.", r"[\w-]{16,40}\.[\w-]{16,}"),
    ("mail service key", "key- xkeysib-", r"[a-f0-9]{32,}(?:-\w+)?"),
    ("Twilio key", "SK", r"[a-f0-9]{32}\b"),
    ("Shopify token", "shpat_ shpca_ shppa_ shpss_", r"\w{30,}"),
    ("Square token", "sq0atp- sq0csp-", r"[\w-]{20,}"),
    ("DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", r"\w{30,}"),
    ("Databricks token", "dapi", r"[a-f0-9]{32,}"),
    ("Vault token", "hvs. hvb. dp.pt.", r"[\w-]{24,}"),
    ("age key", "AGE-SECRET-KEY-", r"\w{30,}"),
    ("Atlassian token", "ATATT", r"[\w=-]{30,}"),
    ("service token", "lin_api_ ntn_ secret_ sbp_ nfp_", r"[A-Za-z0-9]{32,}"),
    ("service token", "sb_secret_ figd_ PMAK- NRAK- glsa_ glc_ sntrys_ sntryu_ tskey-", r"[\w+/=-]{24,}"),
)
# A quoted string, or a bare word that stops at the next pair of a query or connection string.
_VALUE = (
    r"""(?P<quote>\\?["'`])?(?P<secret>(?(quote)(?:(?!(?P=quote))(?:\\.|.))++"""
    r"""|(?:(?![&;,]\w{1,40}=|\\[n"]|[.,;:)\]}*]{1,4}(?:\s|$))[^\s"'`\u3000-\uffef])++))"""
)
_ASSIGNED = r"""(?:\\?["'`]|\*\*)?\]?(?:: ?str)?[ \t]{0,20}(?::=|=>|:\*\*|[:=])[ \t]{0,20}""" + _VALUE
_PASSWORD = r"(?:pass(?:word|wd|phrase)|(?<=[_-])pass|(?<=[_;])pwd)"
_KEY = r"(?:secret|token|(?:api|access|secret|private|account|auth|encryption|signing|master)[ _-]?key)"
_KEY_WORDS = "secret token key"
# Name, keywords, pattern, and the length from which a value may be a secret. Short ones are passwords.
_CONTEXTS = (
    ("password in a URL", "://", r"://[^\s:/@]{0,200}:(?P<secret>[^\s/\"'`]{1,200})@(?=[\w\[])", 1),
    ("authorization header", "authorization", r"authorization[\"']?[:=] ?[\"']?(?:\w+ )?" + _VALUE, 8),
    ("bearer token", "bearer ", r"bearer (?P<secret>[\w.~+/=-]+)", 16),
    ("password", "pass pwd", _PASSWORD + _ASSIGNED, 3),
    ("password", "--pass -pass", rf"(?<!\S)--?(?:\w{{1,20}}-)?{_PASSWORD} +(?!-){_VALUE}", 3),
    ("password", "curl", r" (?:-u ?|--user[ =])[\"']?[\w.@-]{1,80}:(?!\d+\b)(?P<secret>[^\s\"'`]+)", 3),
    ("password", "mysql mariadb", r"\b(?:mysql|mariadb)[^\n|;&]{0,120}? -p(?! )" + _VALUE, 3),
    ("password", "sshpass login", r"(?:sshpass|docker login[^\n|;&]{0,120}?) -p ?" + _VALUE, 3),
    ("password", "identified", r"identified by (?=')" + _VALUE, 3),
    ("password", "password", r"password (?:(?:for|of) [^\n.]{1,40}? )?(?:is|was|to):? " + _VALUE, 6),
    ("secret value", _KEY_WORDS, _KEY + r"(?:_base)?" + _ASSIGNED, 8),
    ("secret value", _KEY_WORDS, _KEY + r" (?:is |was )?" + _VALUE, 16),
    ("Telegram token", ":aa", r"\d{8,10}:(?P<secret>AA[\w-]{30,})", 8),
)
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]|-(?!----))*+-----END [A-Z0-9 ]{1,50}-----"
    r"|(?:(?:\\[nr]|[\s\"'>])*+(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info): \S+))++)"
)
_PLACEHOLDER = (
    r"^(?:[$%]\{?[A-Za-z_(]|[<\[{(=:/~]|\.\.?/|https?:|op://)|\.\.\.|…|\*\*\*|\[redacted|\$\{"
    r"|(?i:xxxx|^your|[_-]your[_-]|[_-]here$|^placeholder|^(?:pass(?:word)?|pwd?|secret|token)$)"
)
_CODE = r"[A-Za-z_][\w.:!?]*[(\[<]|[a-z_]+(?:\??\.[A-Za-z_]\w*)+!?$|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$"


def redact(text: str) -> tuple[str, list[str]]:
    """Return the text without its secrets, and a name for each thing removed."""
    found: list[str] = []

    def remove(name: str, pattern: str, shortest: int = 0) -> str:
        def replace(match: re.Match[str]) -> str:
            if shortest and not _is_secret(match, shortest):
                return match[0]
            found.append(name)
            start, end = match.span("secret")
            return text[match.start() : start] + REDACTED + text[end : match.end()]

        return re.sub(pattern, replace, text)

    lower = text.lower()
    if "<private>" in lower:
        text = _without_private(text, found)
    if "PRIVATE KEY" in text:
        text = remove("private key", f"(?P<secret>{_PRIVATE_KEY})")
    for name, prefixes, rest in _TOKENS:
        for prefix in filter(text.__contains__, prefixes.split()):
            start = re.escape(prefix)
            glued = rf"(?<![A-Za-z0-9]{start})|(?<=\\[nt]{start})"
            text = remove(name, rf"(?a)(?P<secret>{start}(?:{glued})(?!(?i:xxxx|your)){rest})")
    for name, keywords, pattern, shortest in _CONTEXTS:
        if any(map(lower.__contains__, keywords.split())):
            text = remove(name, "(?i)" + pattern, shortest)
    return text, found


def _is_secret(match: re.Match[str], shortest: int) -> bool:
    """Tell a secret from the placeholders, code and prose that stand in the same places."""
    value = match["secret"]
    if len(value) < shortest or re.search(_PLACEHOLDER, value) or re.match(_CODE, value):
        return False
    return shortest < 6 or bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))


def _without_private(text: str, found: list[str]) -> str:
    """Drop what stands within private tags, to the end of the text if they are never closed."""
    tags = list(re.finditer(r"(?i)<(/?)private>", text))
    last_close = max((tag.start() for tag in tags if tag[1]), default=-1)
    kept, position, depth = [], 0, 0
    for tag in tags:
        start, end = tag.span()
        before = text[max(0, start - 200) : start].rpartition("\n")[2]
        after = text[end : end + 200].partition("\n")[0]
        in_code = before.count("`") % 2 and "`" in after
        if in_code and ((before[-1] == after[0] == "`") or start > last_close):
            continue
        if not tag[1]:
            if not depth:
                kept += [text[position:start], REDACTED]
                found.append("private text")
            depth += 1
        elif depth:
            depth, position = depth - 1, end
    return "".join(kept) + ("" if depth else text[position:])
