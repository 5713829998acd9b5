"""Remove secrets from text. A pattern is compiled and run only when the text holds one of its keywords."""

import re
from collections.abc import Iterator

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
_PREFIXES = {prefix: (name, rest) for name, prefixes, rest in _TOKENS for prefix in prefixes.split()}
# A quoted string, or a bare word that stops at the next pair of a query or connection string.
_VALUE = (
    r"""(\\?["'`](?![\s,)]))?(?P<secret>(?(1)(?:(?!\1)(?:\\.|.))++"""
    r"""|(?:(?![&;,]\w{1,40}=|\\[n"]|[.,;:)\]}*]{1,4}(?:\s|$))[^\s"'`\u3001\u3002\uff0c])++))"""
)
_IS = r"""(?:\\?["'`]|\*\*)?\]?(?:: ?str)?[ \t]{0,60}(?::=|=>|:\*\*|[:=])[ \t]{0,60}"""
# The same after a variant of the name, in a table, in XML, on the next line, or as a lookup's default.
_LOOSELY = (
    r"(?:s?(?:_(?:\d{1,2}|prod|production|dev|test|staging|live|local|old|new|admin|main|backup))?"
    rf"""(?::?\r?\n *value: ?|" value=|:(?: [|>]-?)?\r?\n +|{_IS}"""
    r"""|[*`]{0,2} ?\| ?(?=`?[^\s|`-]{10,80}`? *\|)|>|["'], (?=["'])))"""
)
_FLAGS = r"(?:[^\n|;&]|(?<=\\)\n){0,120}?"  # more of the same command
_KEYS = {
    "secret": "secret(?:_key_base)?",
    "token": "token",
    "key": "(?:api|access|secret|private|account|auth|encryption|master|license|app)[ _-]?key",
}
# Name, keywords, what leads up to the value (in lower case), and the value's least length. Where that
# is under 6 the place alone makes it a secret; elsewhere it has to look like one.
_CONTEXTS = (
    ("password in a URL", "://", r"://(?:[^\s:/@\[]{0,200}|[\w.+-]{1,80}@[\w.-]{1,80}):", 1),
    ("password in a URL", "@tcp(", r"\w:(?=[^\s:@]{1,200}@tcp\()", 1),
    ("authorization header", "authorization", r"authorization[\"']?[:=] ?[\"']?(?:[a-z]+ )?", 8),
    ("bearer token", "bearer", r"bearer ", 16),
    ("password", "passw|passphrase", r"pass(?:wor[dt]|wd|phrase)" + _IS + r"(?![|>]-?\r?\n)", 3),
    ("password", "_pass|pwd", rf"(?:_pass=|(?:db|smtp|admin|user)_pass{_IS}|[_;]pwd{_IS})", 3),
    ("password", "-pass", r" --(?:\w{1,20}-)?pass(?:word|wd|phrase)? +(?!-)", 3),
    ("password", "epass |ypass | pass:", r" -(?:(?:store|key)pass |pass\w{0,4} pass:)", 3),
    ("password", "password-stdin", r"echo (?:-n )?(?=\S{1,200} ?\|[^\n]{1,120}password-stdin)", 3),
    ("password", "auth=(", r"""auth=\(["'][^"']{1,80}["'], ?(?=["'])""", 3),
    ("password", "curl", r" (?:-u ?|--user[ =])[\"']?[\w.@-]{1,80}:(?!\d{1,5}\b)", 3),
    ("password", "mysql|mariadb", rf"(?:mysql|mariadb){_FLAGS}(?<=[ \n])-p(?! |\d{{4,5}}\b)", 3),
    ("password", "sshpass|r login|az login", rf"(?:(?:docker|az) login{_FLAGS}(?<=[ \n])|sshpass )-p ?", 3),
    ("password", "redis-cli", rf"redis-cli{_FLAGS} -a ", 3),
    ("password", "identified by|password '", r"(?:identified by|password) (?=')", 3),
    ("password", "password ", r"password (?:(?:(?:for|of) [^\n]{1,40}? )?(?:is|was|to):? )?", 6),
    ("password", 'passwor|_pw|pass"', rf'(?:password|_pw|"pass){_LOOSELY}', 6),
    ("password", "密码|パスワード", r"(?:密码|パスワード)[：:是 ]{1,3}", 6),
    ("password", "mongo|sqlcmd", rf"(?:mongo(?:sh|dump|restore)?|sqlcmd) {_FLAGS}-p ?", 6),
    ("password", "pass: ", r"(?m)^ *pass: (?=\S+$)", 8),
    ("secret value", "secret set", rf"secret set {_FLAGS}(?:--body|-b)[ =]", 3),
    ("secret value", "_key|-key|?key|&key", rf"[_?&-]key(?:-data)?{_LOOSELY}(?=[\"']?[a-z0-9+/]{{20}})", 20),
    ("secret value", 'sig=|sessionid=|"auth"', r'[?&]sig=|cookie: [^\n]{0,200}?sessionid=|"auth": ?', 16),
    ("secret value", "session=|_auth=", r"cookie: [^\n]{0,200}?session=|_auth=", 16),
    ("token in a URL", "://", r"://(?=[a-z0-9]{24,200}@)", 1),
    *(("secret value", word, lead + _LOOSELY, 8) for word, lead in _KEYS.items()),
    *(("secret value", word + " ", lead + r" (?:is:? |was )?", 16) for word, lead in _KEYS.items()),
    ("Telegram token", ":aa", r"\d{8}:(?=aa[\w-]{30})", 8),
)
_KEYWORDS = [(word, row) for row in _CONTEXTS for word in row[1].split("|")]
_URL_VALUE = r"()(?P<secret>[^\s/\"`]{1,200}|(?!\d+/)[\w+/=]{8,200})@[\w\[]"
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]|-(?!----))*+-----END [A-Z0-9 ]{1,50}-----"
    r"|(?:(?:\\[nr]|[\s\"'>])*+(?:[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/]+=+|(?:Proc-Type|DEK-Info): \S+))++)"
)
_PLACEHOLDER = (
    r"^(?:\$[A-Z_][A-Z_\d]*\b|\$[a-z_]+\b|\$[{(]|%\w+%|%[s(]|~(?:/|$)|[<\[{(=:|]|/[a-z_.-]*(?:/|$)|/[A-Z][a-z]+/|\.\.?/|--|[A-Z]+(?:_[A-Z]+)+$)"
    r"|://|(?:A-Z|a-z|0-9)\]|\]\(|\.\.\.|…|\*\*\*|\.[a-z]{1,4}:\d+$"
    r"|^(?:base\d\d|sha-?\d{1,3}|argon2i?d?|pbkdf2|md5|utf-?8|oauth2|aes-?\d{3})(?:-[a-z]+)*$|^[a-z-]+-v\d$"
    r"|(?i:redacted|xxxx|(?<![a-z])your|[_-]here$|^(?:placeholder|pass(?:word)?|pwd?|secret|token)$)"
)
# Calls, attributes, variables, types and keywords: none is a secret unless it is quoted.
_CODE = (
    r"[A-Za-z_.:!?]+(?:[(<]|\[(?!\w*\]\w))|[A-Za-z_]+(?:\??\.[A-Za-z_]+)+!?$|[a-z_]+(?:_p|P)assword$"
    r"|(?i:true|false|yes|none|null|nil|undefined|required|optional|bool(?:ean)?|(?:secret|&)?str(?:ing)?|bytes)\b"
)


def redact(text: str) -> tuple[str, list[str]]:
    """Return the text without its secrets, and a name for each thing removed."""
    found: list[str] = []
    while True:  # taking one secret out can uncover another
        before = len(found)
        text = _redact_once(text, found)
        if len(found) == before:
            return text, found


def _redact_once(text: str, found: list[str]) -> str:
    lower = _lower(text)
    if "<private" in lower:
        text = _without_private(text, found)
    patterns = [("private key", _PRIVATE_KEY)] if "PRIVATE KEY" in text else []
    long_words = " ".join([word for word in text.split() if len(word) > 14])
    for prefix in filter(long_words.__contains__, _PREFIXES if long_words else ()):
        (name, rest), literal = _PREFIXES[prefix], re.escape(prefix)
        begins_word = rf"(?:(?<![A-Za-z0-9]{literal})|(?<=\\[nt]{literal})|(?<=[\[\d]m{literal}))"
        not_words = r"(?!xxxx|XXXX|your|(?:[a-z]{1,12}[_-]){2}[a-z]{1,12}\b)"
        patterns.append((name, f"(?a){literal}{begins_word}{not_words}{rest}"))
    for name, pattern in patterns:
        text, count = re.subn(pattern, REDACTED, text)
        found += [name] * count
    for name, _, lead, shortest in {row: None for word, row in _KEYWORDS if word in lower}:
        kept, position = [], 0
        for start, end in _secrets(text, lead, shortest):
            kept += [text[position:start], REDACTED]
            position = end
            found.append(name)
        text = "".join(kept) + text[position:]
    return text


def _lower(text: str) -> str:
    """Lower the case and keep every position. One letter would grow longer."""
    return text.replace("\u0130", "i").replace("\xa0", " ").lower()


def _secrets(text: str, lead: str, shortest: int) -> Iterator[tuple[int, int]]:
    """Find the values after a lead, leaving the placeholders, code and prose that stand there too."""
    position = 0
    for led in re.finditer(lead, _lower(text)):
        if led.end() < position:
            continue
        match = re.compile(_URL_VALUE if "://" in lead or "@tcp" in lead else _VALUE).match(text, led.end())
        if not match:
            continue
        value, quoted, position = match["secret"], match[1] is not None, match.end()
        if shortest < 6:
            # A plain word with more words after it is the start of a sentence.
            goes_on = re.match(r" (?:[a-z(]+|\d+)(?:[ ,.\n]|$)", text[position : position + 20])
            is_secret = quoted or not (value.isalpha() and led[0].endswith(": ") and goes_on)
        else:
            is_setting = "=" in led[0] and text[led.start()].isupper() or quoted and led[0].rstrip()[-1] in ":="
            is_random = re.search(r"\d", value) and re.search("[A-Za-z]", value)
            is_unbroken = re.search("[A-Za-z0-9]{12}" if is_setting else "[A-Za-z]{32}", value)
            is_secret = " " not in value and bool(is_random or is_unbroken)
        is_secret = is_secret and len(value) >= shortest
        if is_secret and not re.search(_PLACEHOLDER, value) and (quoted or not re.match(_CODE, value)):
            yield match.span("secret")


def _without_private(text: str, found: list[str]) -> str:
    """Drop what stands within private tags, to the end of the text if they are never closed."""
    tags = list(re.finditer(r'(?i)<(/?)private(?: \w+="[^"<>]{0,200}")*>', text))
    last_close = max((tag.start() for tag in tags if tag[1]), default=-1)
    kept, position, depth = [], 0, 0
    for tag in tags:
        start, end = tag.span()
        before = text[max(0, start - 200) : start].rpartition("\n")[2]
        after = text[end : end + 200].partition("\n")[0]
        in_code = before.count("`") % 2 and "`" in after
        mentioned = start > last_close and (in_code or after.startswith((" tag", " and </")))
        if mentioned or (in_code and before[-1] == after[0] == "`"):
            continue
        if not tag[1]:
            if not depth:
                kept += [text[position:start], REDACTED]
                found.append("private text")
            depth += 1
        elif depth:
            depth, position = depth - 1, end
    return "".join(kept) + ("" if depth else text[position:])
