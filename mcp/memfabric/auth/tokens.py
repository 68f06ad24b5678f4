"""The owner's secret, and the tokens that this server makes."""

import hashlib
import hmac
import re
import secrets
from enum import StrEnum

from memfabric.errors import Invalid
from memfabric.text import fits_in_header

SHORTEST_SECRET = 16
HOW_TO_MAKE_A_SECRET = 'Make one with: python3 -c "import secrets; print(secrets.token_urlsafe(32))"'


class Kind(StrEnum):
    """A token's prefix, by which people and secret scanners can tell what they have found."""

    NAMED = "mft"
    ACCESS = "mfa"
    REFRESH = "mfr"
    CODE = "mfc"


def mint(kind: Kind) -> str:
    return f"{kind}_{secrets.token_urlsafe(32)}"


def is_minted(token: str) -> bool:
    return re.fullmatch(rf"({'|'.join(Kind)})_[\w-]{{43}}", token) is not None


def digest(token: str) -> str:
    """Return what is stored of a token. A fast hash will do for 256 random bits."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def fingerprint(secret: str) -> str:
    """Return what is stored of the owner's secret. A person may have chosen it, so the hash is slow."""
    return hashlib.pbkdf2_hmac("sha256", secret.encode(errors="replace"), b"memfabric", 50_000).hex()


def same(given: str, expected: str) -> bool:
    """Compare in a time that tells nothing of the text or length expected."""
    return hmac.compare_digest(digest(given), digest(expected))


def check_secret(secret: str) -> None:
    if len(secret) < SHORTEST_SECRET:
        fault = f"is too short to be safe: it needs at least {SHORTEST_SECRET} characters"
    elif not fits_in_header(secret):
        fault = "must be printable ASCII, because clients send it in an HTTP header"
    elif is_minted(secret):
        fault = "holds a token that MemFabric made for a client, but a server needs a secret of its own"
    else:
        return
    raise Invalid(f"MEMFABRIC_TOKEN {fault}. {HOW_TO_MAKE_A_SECRET}")
