"""Lets a bounded number of requests in, and stops the work of a client that leaves."""

import asyncio
import logging
from collections.abc import Collection

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tacotron_tf.serving.refusal import Refusal
from tacotron_tf.serving.requests import read_body
from tacotron_tf.serving.service import Service

logger = logging.getLogger(__name__)


class StreamCut(Exception):
    """Too late for a status. The connection closes unfinished, which clients report as an error."""


class Gate:
    """ASGI middleware for the `paths` that speak. Others, such as the health check, pass freely."""

    def __init__(self, app: ASGIApp, service: Service, paths: Collection[str]) -> None:
        self._app, self._service, self._paths = app, service, paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] not in self._paths:
            return await self._app(scope, receive, send)
        limits = self._service.limits
        try:
            body = await read_body(
                Request(scope, receive),
                limits.max_body_bytes,
                limits.idle_seconds,
                remedy=f"Send up to {limits.max_characters} characters.",
            )
            with self._service.admit():
                await self._answer(scope, body, receive, send)
        except ClientDisconnect:
            return
        except Refusal as refusal:
            await refusal.response()(scope, receive, send)

    async def _answer(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        inbox: asyncio.Queue[Message] = asyncio.Queue()
        inbox.put_nowait({"type": "http.request", "body": body})

        work = asyncio.ensure_future(self._app(scope, inbox.get, send))
        # With the body read, the only message left to come is that the client has gone.
        departure = asyncio.ensure_future(receive())
        try:
            await asyncio.wait([work, departure], return_when=asyncio.FIRST_COMPLETED)
            if work.done():
                work.result()
        except StreamCut as cut:
            logger.warning("Cut a stream short. %s", cut)
        finally:
            work.cancel()
            departure.cancel()
            await asyncio.wait([work])  # It keeps its place until it has been told to stop.
