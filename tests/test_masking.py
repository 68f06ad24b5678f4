import pytest

from memfabric.errors import Invalid
from memfabric.masking import MASK, known_key, mask, without_private

# Put together here, so that no scanner takes this file for a leak.
BODY = "a1B2c3D4" * 5
KEYS = [
    *(start + BODY for start in ("sk-", "sk-ant-api03-", "sk_live_", "ghp_", "github_pat_", "glpat-", "xoxb-")),
    *(start + BODY for start in ("AIza", "npm_", "hf_", "pypi-", "whsec_")),
    "sk-" + "x" * 40,
    "mft_" + BODY + "abc",
    "AKIA" + "A1B2" * 4,
    f"eyJ{BODY}.{BODY}.{BODY}",
]


@pytest.mark.parametrize("key", KEYS)
def test_a_key_is_known_by_its_shape(key):
    assert mask(f"Try {key}, or ({key})") == f"Try {MASK}, or ({MASK})"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("export DB_PASSWORD={}", "hunter"),
        ("PGPASSWORD={} psql", "a.b,c!d"),
        ("DB_PASSWORD={}", "$uper(secret"),
        ("DB_PASSWORD={}", "Summer(2026)x"),
        ("DB_PASSWORD={}", "Summer[2026]"),
        ("DB_PASSWORD={}", "{xK9fj2a"),
        ("password: {}", "Summer(2026)x"),
        ('os.environ["API_KEY"] = "{}"', "abcd1234efgh5678"),
        ("config['password'] = '{}'", "hunter2abc"),
        ("settings[:password] = '{}'", "hunter2abc"),
        ('char password[] = "{}";', "hunter2abc"),
        ('password: str = "{}"', "hunter2abc"),
        ('def login(password: str="{}"): ...', "hunter2abc"),
        ('password: SecretStr | None = "{}"', "hunter2abc"),
        ('token: Final[bytes] = b"{}"', "hunter2abc"),
        ('const apiKey: string = "{}"', "abcd1234efgh5678"),
        ('const API_KEY: &\'static str = "{}";', "abcd1234efgh5678"),
        ('var password string = "{}"', "hunter2abc"),
        ('password = """{}"""', "hunter2abc"),
        ('echo "secret: {}" > "out"', "dGVzdDE="),
        ("define('DB_PASSWORD', '{}');", "hunter2abc"),
        ('os.environ.setdefault("API_KEY", "{}")', "abcd1234efgh5678"),
        ("<password>{}</password>", "hunter2abc"),
        ('<wsse:Password Type="text">{}</wsse:Password>', "two words"),
        ('<add key="ApiKey" value="{}"/>', "abcd1234efgh5678"),
        ("STRIPE_KEY={}", "abcdef"),
        ("aws_secret_access_key = {}", "wJalr/K7MDENG+bPxRfi"),
        ('{{"apiKey": "{}"}}', "two words"),
        ("client_secret: '{}'", "abc"),
        ("**Password:** {}", "letmein"),
        ("https://x.test/?access_token={}", "abc123"),
        ("postgres://app:{}@db.internal/shop", "p@ss:word"),
        ("redis://:{}@cache", "secretword"),
        ('-H "Authorization: Basic {}"', "dXNlcjpwYXNz"),
        ("send Bearer {} with it", BODY),
        ("Cookie: {}", "session=abc; other=def"),
        ("curl -s -u admin:{} https://x.test", "letmein"),
        ("mysql -u root -p{} shop", "letmein"),
        ("deploy --token {} --force", "9f8e7d6c"),
        ("my password is {} and it fails", "Tr0ub4dor"),
        ("the password for the staging database is {}", "correct-horse-battery"),
        ('the password is "{}"', "open sesame"),
        ("-----BEGIN RSA PRIVATE KEY-----{}-----END RSA PRIVATE KEY-----", f"\n{BODY}\n{BODY}\n"),
        ("-----BEGIN OPENSSH PRIVATE KEY-----{}", f"\n{BODY}"),
    ],
)
def test_a_secret_is_known_by_what_stands_before_it(text, secret):
    assert mask(text.format(secret)) == text.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "The password is wrong, and the token was revoked. All tests pass: 42 of them.",
        "def login(password: str, token: str | None = None): ...",
        'token = os.environ["TOKEN"]; password = form.password; API_KEY=$API_KEY; secret=${SECRET}',
        'def login(password: str, name: str = "guest", token: Optional[str] = None): ...',
        'config["password"] = form.password; if row["token"] == "x": token = parts[1]',
        'token = secrets.token_hex(32); update(SECRET_KEY=os.urandom(24), API_KEY=env("KEY"), DB_PASSWORD=ask())',
        'fields = ("password", "email"); exclude("token", "name"); data.get("token", "")',
        "Run login <user> <password> and see <b>this</b>. <password>${env.DB_PASSWORD}</password>",
        "Set API_KEY=<your key here>, DB_PASSWORD={password} or TOKEN={{ vault_token }}.",
        "if token == other: max_tokens=4096",
        "Commit 3f9a1c2d4e5b6a7f8091a2b3c4d5e6f708192a3b fixes task-runner-configuration-loader-2.",
        "See https://example.com:8080/a@b and git@example.com:shop.git, or sk-learn-style-estimators-list.",
    ],
)
def test_talk_of_secrets_stays(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Fix it <private>for my ex</private>today", "Fix it today"),
        ("<PRIVATE>one\ntwo</Private>", ""),
        ("a <private>b <private>c</private> d</private> e <private>f</private>", "a  e"),
        ('a <private why="x">b</private> c', "a  c"),
        ("Hello <private>never closed\nand more", "Hello"),
        ("A stray </private> and a private field stay", "A stray </private> and a private field stay"),
    ],
)
def test_what_is_marked_private_is_left_out(text, kept):
    assert without_private(text) == kept


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Use sk-proj-" + "aB3dE5gH7j" * 5, "an API key or token"),
        ("ghp_" + "a1B2" * 9, "an API key or token"),
        ("-----BEGIN OPENSSH PRIVATE KEY-----\n" + "b3BlbnNzaC1r" * 5, "a private key"),
        ("See sk-hynix-earnings-for-2026 and npm_config_registry_for_the_team", ""),
        ("The file must start with -----BEGIN RSA PRIVATE KEY----- or it is refused.", ""),
        ("The wifi password is hunter2-hunter2", ""),
    ],
)
def test_only_keys_of_a_known_shape_are_named(text, kind):
    assert known_key(text) == kind


def test_a_key_is_known_in_italics_and_refused_as_a_name(memory):
    key = "sk-proj-" + "Ab3dEf6hIj9kLm2nOp5qRs8t" * 2

    assert known_key(f"It is _{key}_.")
    with pytest.raises(Invalid, match="API key"):
        memory.remember(key, "The key for the shop.")
