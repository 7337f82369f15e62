import contextlib
import socket
import threading

import httpx
import pytest

from tacotron_tf.serving.limits import Limits
from tacotron_tf.serving.server import make_server
from tests.voices import tiny_voice


@contextlib.contextmanager
def running(voices, limits):
    """A client of a real server, on a free loopback port."""
    server = make_server(voices, limits)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="session")
def client():
    with running({"tiny": tiny_voice()}, Limits()) as client:
        yield client


@pytest.fixture
def start():
    """Starts a server with its own voices and limits."""
    with contextlib.ExitStack() as stack:
        yield lambda voices, **limits: stack.enter_context(running(voices, Limits(**limits)))
