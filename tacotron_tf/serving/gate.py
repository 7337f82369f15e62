"""Lets a bounded number of requests in, and stops the work of a client that leaves."""

import asyncio
import logging
from collections.abc import Collection

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tacotron_tf.serving.limits import Limits
from tacotron_tf.serving.refusal import Refusal

logger = logging.getLogger(__name__)


class StreamCut(Exception):
    """Too late for a status. The connection closes unfinished, which clients report as an error."""


class _ClientLeft(Exception):
    pass


class Gate:
    """ASGI middleware for the `paths` that speak. Others, such as the health check, pass freely."""

    def __init__(self, app: ASGIApp, limits: Limits, paths: Collection[str]) -> None:
        self._app, self._limits, self._paths = app, limits, paths
        self.requests = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] not in self._paths:
            return await self._app(scope, receive, send)
        try:
            body = await self._read_body(receive)
            if self.requests >= self._limits.max_requests:
                raise Refusal(503, f"The server is busy with {self.requests} requests. Try again.")
        except _ClientLeft:
            return
        except Refusal as refusal:
            return await refusal.response()(scope, receive, send)
        self.requests += 1
        try:
            await self._answer(scope, body, receive, send)
        finally:
            self.requests -= 1

    async def _read_body(self, receive: Receive) -> bytes:
        body, more = b"", True
        try:
            async with asyncio.timeout(self._limits.idle_seconds):
                while more:
                    message = await receive()
                    if message["type"] == "http.disconnect":
                        raise _ClientLeft
                    body, more = body + message.get("body", b""), message.get("more_body", False)
                    if len(body) > self._limits.max_body_bytes:
                        limit = self._limits.max_characters
                        raise Refusal(
                            413, f"The request is too large. Send up to {limit} characters."
                        )
        except TimeoutError:
            raise Refusal(408, "The request's body did not arrive in time.") from None
        return body

    async def _answer(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        inbox: asyncio.Queue[Message] = asyncio.Queue()
        inbox.put_nowait({"type": "http.request", "body": body})

        async def send_in_time(message: Message) -> None:
            async with asyncio.timeout(self._limits.idle_seconds):
                await send(message)

        work = asyncio.ensure_future(self._app(scope, inbox.get, send_in_time))
        # With the body read, the only message left to come is that the client has gone.
        departure = asyncio.ensure_future(receive())
        try:
            await asyncio.wait([work, departure], return_when=asyncio.FIRST_COMPLETED)
            if work.done():
                work.result()
        except TimeoutError:
            logger.warning("Dropped a client that stopped reading.")
        except StreamCut as cut:
            logger.warning("Cut a stream short. %s", cut)
        finally:
            work.cancel()
            departure.cancel()
