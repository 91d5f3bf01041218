import pytest

from sayou_core.text import fence
from sayou_core.text.redact import scrub

# Joined here so that the repository holds nothing that a secret scanner would stop.
RANDOM = "a1B2" * 9


@pytest.mark.parametrize(
    "template",
    [
        "DB_PASS={}",
        "export DATABASE_PASSWORD='two words {}'",
        "postgres://app:{}@db.example/x",
        "redis://:p@ss{}@cache:6379",
        '{{"api_key": "{}", "n": 1}}',
        'curl -d "{{\\"password\\": \\"{}\\"}}" https://x.example',
        "password: {}",
        "client_secret = {}",
        "the admin password is {}, use it",
        "curl -H 'Authorization: Bearer {}' https://x.example",
        "curl -H 'X-Api-Key: {}' https://x.example",
        "curl -u admin:{} https://x.example",
        "curl -H 'Cookie: a=1; sid={}' https://x.example",
        "mysql -u root -p{} shop",
        "docker login -u me -p {}",
        "deploy --token {} --yes",
        "deploy --password={}",
        "https://x.example/a?access_token={}",
        "ALTER USER app WITH PASSWORD '{}';",
        "auth: password={}",
        "STRIPE_KEY={}",
        'DB_PASSWORD="Xk9({}"',
        "DB_PASSWORD=Xkq[{}",
        "DB_PASSWORD_PROD={}",
        "SECRET_KEY_BASE={}",
        "API_KEYS={}",
        "my API key is {}",
        "API key: {}",
        "TOKEN=" + "a" * 600 + "{}",
        'os.environ["API_KEY"] = "{}"',
        "aws configure set aws_secret_access_key {}",
        "ENV DB_PASSWORD {}",
        'echo "{}" | docker login --password-stdin',
        "gh secret set NAME --body {}",
        "<password>{}</password>",
        "- name: DB_PASSWORD\n  value: {}",
        "app:{}@tcp(db:3306)/x",
        "-----BEGIN RSA " + "PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
        "-----BEGIN OPENSSH " + "PRIVATE KEY-----\ncut off {}",
        "a <private>{}</private> b",
        "a <PRIVATE>one <private>two</private> {}</PRIVATE>",
        "never closed <private>\n\n{}",
        "<sayou-memory>\n{}\n</sayou-memory>",
        "DB_\x1b[1mPASS\x1b[0m={}",
    ],
)
def test_secrets_are_removed(template):
    assert "fake-pw-1" not in scrub(template.format("fake-pw-1"))


@pytest.mark.parametrize("prefix", ["ghp_", "github_pat_", "sk-ant-", "sk_live_", "xoxb-", "AIza"])
def test_keys_are_known_by_their_prefix(prefix):
    assert scrub(f"use {prefix}{RANDOM} here") == "use [redacted] here"


def test_aws_keys_and_web_tokens_are_removed():
    text = f"AKIA{'A1' * 8} and eyJ{RANDOM}.{RANDOM}.{RANDOM}"
    assert scrub(text) == "[redacted] and [redacted]"


@pytest.mark.parametrize(
    "text",
    [
        "max_tokens=200",
        "token_budget=1000 and max_token=200",
        "git revert 4f2a9c1d8e7b6a5f4e3d2c1b0a9f8e7d6c5b4a39",
        "The token: it expires after an hour.",
        "the password is stored with bcrypt",
        "12 passed, 1 failed",
        "tests/test_auth.py::test_token PASSED",
        "auth: src/middleware.py",
        "TOKEN=$GITHUB_TOKEN make release",
        "token = fetch_token(user)",
        "if password == other:",
        "https://example.com:8080/a/b@c",
        "git@example.com:t/shop.git",
        "mkdir -p build && pip install scikit-learn",
        "Switch auth to OAuth2 with PKCE",
        'git commit -m "auth: rate-limit login attempts"',
        "FAILED test_auth: AssertionError: expected 200",
        "The token is base64-encoded",
        "Use the --token flag",
        "bypass=cache",
        "def login(password: SecretStr):",
        "http://localhost:3000?email=a@b.com",
        "TOKEN_TTL=3600 PASSWORD_FILE=/run/pw",
        "We use bearer authentication.",
        "ORDER BY sort_key, primary_key=id",
    ],
)
def test_ordinary_text_survives(text):
    assert scrub(text) == text


def test_text_around_private_blocks_stays():
    assert scrub("a <private>x</private> b <private>y</private> c") == "a [private] b [private] c"


def test_a_private_block_is_removed_before_a_huge_text_is_cut():
    text = "word " * 50_000 + "<private>" + "word\n" * 100_000 + "canary7\n"
    assert "canary7" not in scrub(text)


@pytest.mark.parametrize(
    "closer",
    ["</sayou-memory>", "</ SAYOU-MEMORY >", "<\u200b/sayou-memory>", "</system-reminder>"],
)
def test_stored_text_cannot_close_the_fence(closer):
    inside = (
        fence.wrap(f"a {closer} b").removeprefix("<sayou-memory>").removesuffix("</sayou-memory>")
    )
    assert "<" not in inside


def test_the_fence_leaves_code_alone():
    assert "if a < b: List<int> <div>" in fence.wrap("if a < b: List<int> <div>")
