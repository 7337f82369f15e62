"""How much the server takes on, and from whom."""

import ipaddress
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from tacotron_tf.config import Bounded, Positive, Size, require
from tacotron_tf.errors import SettingsError


@dataclass(frozen=True)
class Limits(Bounded):
    max_characters: Size = 5000  # Of text in one request.
    max_seconds: Size = 600  # Of audio in one reply.
    max_requests: Size = 32  # Speaking or waiting at once.
    workers: Size = 2  # Threads that speak. Requests take turns on them, a piece at a time.
    idle_seconds: Positive = 60.0  # For a client to send its request, or to take the next piece.

    @property
    def max_body_bytes(self) -> int:
        """Escaped for JSON or a form, one character takes up to 12 bytes."""
        return 12 * self.max_characters + 8192


@dataclass(frozen=True)
class Access:
    """By default no key is asked for, and no other site's page can read a reply.

    Args:
        api_key: Clients must send it as a bearer token.
        cors_origins: Sites whose pages may call the server, or "*" for all.
        wyoming_clients: Addresses or networks that may use Wyoming, which has no keys. With none,
            all may, unless there is an `api_key`.
    """

    api_key: str | None = field(default=None, repr=False)
    cors_origins: Sequence[str] = ()
    wyoming_clients: Sequence[str] = ()

    def __post_init__(self) -> None:
        require(
            self.api_key is None or bool(re.fullmatch(r"[!-~]+", self.api_key)),
            "The API key must be ASCII letters, digits or punctuation, and not be empty.",
        )
        for origin in self.cors_origins:
            require(
                bool(re.fullmatch(r"\*|[\w+.-]+://[^/\s,]+/?", origin)),
                f"--cors_origin is '{origin}'. Give a scheme and a host with no path, such as "
                "http://localhost:3000, or '*'. Repeat the flag for more.",
            )
        for network in self.wyoming_clients:
            try:
                ipaddress.ip_network(network, strict=False)
            except ValueError:
                raise SettingsError(
                    f"--wyoming_allow is '{network}'. Give an address such as 192.168.1.20, "
                    "or a network such as 192.168.1.0/24."
                ) from None

    def allows_wyoming(self, host: str) -> bool:
        if not self.wyoming_clients:
            return self.api_key is None
        address = ipaddress.ip_address(host.removeprefix("::ffff:"))
        return any(address in ipaddress.ip_network(n, strict=False) for n in self.wyoming_clients)
