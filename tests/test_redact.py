"""Fake secrets are put together from pieces, so that no scanner takes this file for a leak."""

import random

import pytest

from memkit.text.redact import redact

MIXED = "aB3dE5gH7j" * 10
HEX = "0a1b2c3d4e" * 10
PASSWORD = "Tr0ub" + "4dor!x"
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
PREFIXES = (
    "sk-ant-api03- sk-proj- sk- ghp_ gho_ ghs_ github_pat_ glpat- AIza GOCSPX- ya29. xoxb-12- xoxp-12- "
    "sk_live_ rk_live_ whsec_ npm_ rubygems_ pypi-AgE dckr_pat_ hf_ gsk_ r8_ xai- pplx- shpat_ sq0atp- "
    "hvs. dp.pt. AGE-SECRET-KEY-1 ATATT3 lin_api_ ntn_ sbp_ figd_ PMAK- glsa_ sntrys_ tskey-auth- "
    "xapp-1- dop_v1_ hooks.slack.com/services/T0/B0/ discord.com/api/webhooks/12/"
)
TOKENS = [
    *(prefix + MIXED[:40] for prefix in PREFIXES.split()),
    *(prefix + HEX[:32] for prefix in ("SK", "key-", "dapi")),
    "AKIA" + MIXED[:16].upper(),
    f"SG.{MIXED[:22]}.{MIXED[:43]}",
    f"eyJ{MIXED[:20]}.eyJ{MIXED[:30]}.{MIXED[:43]}",
]
PASSWORD_PLACES = [
    "postgres://app:{}@db.internal/shop",
    "redis://:{}@cache:6379",
    "export DB_PASSWORD={} && run",
    "PGPASSWORD='{}' psql",
    "DB_PASS={}",
    "password: {}",
    '{{"password": "{}", "user": "ann"}}',
    '{{\\"password\\": \\"{}\\"}}',
    "password: str = '{}'",
    "**Password:** {}",
    "Server=db;Pwd={};Database=shop",
    "https://x.test/login?password={}&next=home",
    "deploy --password {} --fast",
    "deploy --password={}",
    "curl -u ann:{} https://x.test",
    "mysql -u root -p{} shop",
    "sshpass -p {} ssh host",
    "CREATE USER ann IDENTIFIED BY '{}';",
    "The password is {}.",
    "the password for staging is `{}`",
    "Authorization: Basic {}",
    'client_secret = "{}"',
    "apiKey: {}",
    "İİİ AWS_SECRET_ACCESS_KEY={}",
    "密码 password={}\uff0c请保密",
]
HARMLESS = [
    f"commit {HEX[:40]} and sha256:{HEX[:64]}",
    "session 123e4567-e89b-12d3-a456-426614174000",
    "export TOKEN=$GITHUB_TOKEN PASSWORD=${DB_PASSWORD}",
    "api_key: <your-key>, or API_KEY=your_api_key_123",
    'password = os.environ["DB_PASSWORD"]',
    "password = config.db.password",
    "connect(password=db_password, token=read_token(path))",
    "def login(password: str, token: Optional[str] = None, secret: SecretStr): ...",
    "max_tokens=4096, token_limit=100000000",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "The password is required, and the token is refreshed hourly.",
    "Password: the one from the vault.",
    "single-pass: tests_pass: true",
    "Use mysql.\n-prod is next",
    "postgres://user:password@localhost/db and http://localhost:3000/@me",
    "docker run -u 1000:1000 image; mysql -P3306 -p shop",
    "task-management-system-overview-2026 and sk-learn-compatible-estimator-api",
    "ghp_" + "x" * 36,
    f"A key file starts with {BEGIN}, as usual.",
    "Wrap it in `<private>` and `</private>`, or write `<private> text` alone. The rest stays.",
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:8])
def test_tokens_go_wherever_they_stand(token: str) -> None:
    for place in "{}", "use {} here", '"{}"', "first\\n{}", "密钥{}请保密":
        clean, found = redact(place.format(token))
        assert (clean, len(found)) == (place.format("[redacted]"), 1)


@pytest.mark.parametrize("place", PASSWORD_PLACES)
def test_only_the_password_goes(place: str) -> None:
    clean, found = redact(place.format(PASSWORD))
    assert (clean, len(found)) == (place.format("[redacted]"), 1)


@pytest.mark.parametrize("value", ["correct horse battery", "p@ss;w0rd&more", "$uperS3cret", "letmein"])
def test_awkward_passwords_go_whole(value: str) -> None:
    assert redact(f'password="{value}" next')[0] == 'password="[redacted]" next'
    if " " not in value:
        assert redact(f"PASSWORD={value} next")[0] == "PASSWORD=[redacted] next"
        assert redact(f"amqp://ann:{value}@host/")[0] == "amqp://ann:[redacted]@host/"


@pytest.mark.parametrize("text", HARMLESS)
def test_ordinary_text_is_left_alone(text: str) -> None:
    assert redact(text) == (text, [])


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\\n", " "])
@pytest.mark.parametrize("terminated", [True, False])
def test_private_keys(line_end: str, terminated: bool) -> None:
    key = line_end.join([BEGIN, MIXED[:64], MIXED[:64], "aB3=", *[END] * terminated])
    assert redact(f"Before {key}\n\nAfter it.") == ("Before [redacted]\n\nAfter it.", ["private key"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a <private>b\nc</private> d", "a [redacted] d"),
        ("a <PRIVATE>b <private>c</private> d</Private> e", "a [redacted] e"),
        ("a <private>b\n\nc", "a [redacted]"),
        ("a `<private>b</private>` c", "a `[redacted]` c"),
        ("`<private>` hides <private>b</private> c", "`<private>` hides [redacted] c"),
        ("a </private> b", "a </private> b"),
    ],
)
def test_private_tags(text: str, expected: str) -> None:
    assert redact(text)[0] == expected


def test_each_removal_is_named() -> None:
    text = f"ghp_{MIXED[:36]} https://ann:{PASSWORD}@x.test 123456789:AA{MIXED[:33]}"
    assert redact(text)[1] == ["GitHub token", "password in a URL", "Telegram token"]


def test_redacting_again_finds_nothing() -> None:
    pieces = [*TOKENS, *HARMLESS, *(place.format(PASSWORD) for place in PASSWORD_PLACES)]
    pieces += ["<private>", "</private>", "`", '"', "password=", BEGIN, "\n", " "] * 10
    rng = random.Random(1)
    for _ in range(500):
        clean = redact("".join(rng.choices(pieces, k=6)))[0]
        assert redact(clean) == (clean, [])


VALUE = "Jalr1XUtnFEM" + "IK7MDENGbPxRfiCYzq81"


@pytest.mark.parametrize(
    "layout",
    [
        "DB_PASSWORD_PROD={}", "API_KEY_2={}", "OPENAI_KEY={}", "AWS_SECRET_ACCESS_KEY=/{}", "password={}[42]x",
        "https://{}@example.com/a.git", "postgres://u:ab/{}@db", "https://example.com/?a=1&sig={}", "| Password | {} |",
        "name: DB_PASSWORD\n  value: {}", "password:\n  {}", "<password>{}</password>", '"pass": "{}"', "DB_PW={}",
        '"auth": "{}"', "Cookie: sessionid={}", "mongosh -u a -p {}", "gh secret set X --body {}", "密码：{}",
        'environ.get("API_KEY", "{}")', "client-key-data: {}",
        "postgres://bob@corp:{}@db/x", "bob:{}@tcp(db:3306)/x", 'DB_PASSWORD="~{}"',
        "password: |\n  {}", "password:\xa0{}", "pass: {}", "Passwort: {}", "_auth={}==", 'auth=("bob", "{}")',
        '<add key="ApiKey" value="{}"/>', "Cookie: session={}", "mysql -u root \\\n-p{}", "keytool -storepass {}",
        "echo {} | docker login --password-stdin", "openssl pkcs12 -passin pass:{}", "\x1b[31mghp_{}",
        '<private reason="x">{}</private>', "az login -u bob -p {}", "sqlcmd -U sa -P {}",
        "Cookie: session_lang=en; session=x; sessionid={}", "A=ssh://git@host;B=postgres://u:{}@h",
        "name: DB_PASSWORD\r\n  value: {}", "db_password" + " " * 30 + '= "{}"',
    ],
)  # fmt: skip
def test_less_usual_layouts(layout):
    assert VALUE[:12] not in redact(layout.format(VALUE))[0]


@pytest.mark.parametrize(
    "text", ["Use <private> tags. The rest stays", "invalid password: authentication failed", "| Password | required |"]
)
def test_more_prose_that_stays(text):
    assert redact(text) == (text, [])


def test_joining_lines_uncovers_no_secret(memory, root):
    text = f"login password:\n{VALUE}"
    memory.save(text, tags=[text])
    memory.backlog.add(text)
    memory.rules.add(text)
    assert not [path for path in root.rglob("*.md") if VALUE[:12].lower() in f"{path}{path.read_text()}".lower()]
