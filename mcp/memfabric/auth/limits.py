"""Limits on how often a client may call, and how fast anyone may guess the owner's secret."""

import asyncio
import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from memfabric.auth import tokens
from memfabric.errors import MemFabricError

_MOST_KEYS = 10_000
_LONGEST_QUEUE_SECONDS = 10


class TooMany(MemFabricError):
    code = "too_many_requests"

    def __init__(self, cause: str, wait: float) -> None:
        self.retry_after = math.ceil(wait)
        super().__init__(f"{cause} Try again in {self.retry_after} s.")


@dataclass
class Allowance:
    """Each key gets `burst` turns at once, and then one every `interval` seconds. It is not thread-safe."""

    burst: int
    interval: float
    clock: Callable[[], float] = time.monotonic
    _full_at: dict[str, float] = field(default_factory=dict, init=False)  # When each key has all its turns again.

    def __contains__(self, key: str) -> bool:
        return key in self._full_at

    def take(self, key: str) -> float:
        """Take the next turn, and say in how many seconds it comes."""
        now = self.clock()
        backlog = max(self._full_at.pop(key, now) - now, 0)
        self._full_at[key] = now + backlog + self.interval
        if len(self._full_at) > _MOST_KEYS:
            del self._full_at[next(iter(self._full_at))]
        return max(round(backlog - (self.burst - 1) * self.interval, 3), 0)

    def take_or_refuse(self, key: str, refusal: str, *, timeout: float = 0) -> float:
        """Take the next turn, unless it is more than `timeout` seconds away."""
        wait = self.take(key)
        if wait > timeout:
            self.give_back(key)
            raise TooMany(refusal, wait)
        return wait

    def give_back(self, key: str) -> None:
        if key in self._full_at:
            self._full_at[key] -= self.interval


class RateLimit:
    def __init__(self, per_minute: int, *, clock: Callable[[], float] = time.monotonic) -> None:
        self._allowance = Allowance(per_minute, 60 / per_minute, clock) if per_minute else None

    def count(self, key: str) -> None:
        if calls := self._allowance:
            calls.take_or_refuse(key, f"This client has passed its limit of {calls.burst} calls a minute.")


class SecretCheck:
    """Checks guesses at the owner's secret, slowly for an address that keeps getting it wrong.

    The owner may share that address, so it waits its turn instead of being shut out, and the right secret
    from a trusted device, which has given it before, does not wait at all. Nor does a secret that is beyond guessing.
    """

    def __init__(self, secret: str, *, free_guesses: int = 10, interval: float = 1) -> None:
        self._secret = secret
        self._is_beyond_guessing = _looks_generated(secret)
        self._guesses = Allowance(free_guesses, interval)
        self._wrong = Allowance(free_guesses, interval)

    async def is_right(self, guess: str, *, address: str, is_trusted: bool = False) -> bool:
        if (is_trusted or self._is_beyond_guessing) and tokens.same(guess, self._secret):
            return True
        attempt = tokens.digest(f"{address} {guess}")
        if attempt in self._wrong:
            # A client left with an old secret may retry for ever. That is no new guess, and takes nobody's turn.
            self._wrong.take_or_refuse(attempt, "That token is wrong, and has been sent too often.")
            return False
        wait = self._guesses.take_or_refuse(
            address, "Too many wrong tokens have come from your address.", timeout=_LONGEST_QUEUE_SECONDS
        )
        if wait:
            await asyncio.sleep(wait)
        if tokens.same(guess, self._secret):
            self._guesses.give_back(address)
            return True
        self._wrong.take(attempt)
        if wait:
            raise TooMany("That token is wrong too, so guesses are being slowed.", self._guesses.interval)
        return False


def _looks_generated(secret: str) -> bool:
    """Tell whether a secret looks like 32 random bytes in base64, and not like a sentence or a repeated word."""
    is_mixed = min(sum(map(str.isupper, secret)), sum(map(str.islower, secret))) >= 5 and len(set(secret)) >= 20
    return is_mixed and bool(re.fullmatch(r"[\w-]{43,}", secret))
