"""Who may use the server: clients with the API key, and pages from the listed origins."""

import functools
import ipaddress
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from tacotron_tf.config import require
from tacotron_tf.errors import SettingsError
from tacotron_tf.serving.replies import REPLY_HEADERS
from tacotron_tf.serving.requests import Refusal

# The page has to load before it can ask for the key, and health probes carry none.
# Nor does Open WebUI, when it lists the voices.
_OPEN_PATHS = re.compile(r"/|/health|/page/.*|/v1/audio/(voices|models)")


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

    def guard(self, app: ASGIApp) -> ASGIApp:
        if self.api_key is not None:
            app = functools.partial(_check_key, app, self.api_key)
        if self.cors_origins:  # Outermost, since a browser's preflight request has no key.
            app = CORSMiddleware(
                app,
                allow_origins=[origin.rstrip("/").lower() for origin in self.cors_origins],
                allow_methods=["GET", "POST"],
                allow_headers=["*"],
                expose_headers=[*REPLY_HEADERS, "Retry-After"],
            )
        return app


async def _check_key(app: ASGIApp, key: str, scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "http" and not _OPEN_PATHS.fullmatch(scope["path"]):
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secrets.compare_digest(token.encode(), key.encode()):
            message = "The API key is missing or wrong. Send 'Authorization: Bearer KEY'."
            app = Refusal(401, message).response()
    await app(scope, receive, send)
