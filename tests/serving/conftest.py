import contextlib

import pytest

from tacotron_tf import Voice
from tacotron_tf.serving.limits import Limits
from tacotron_tf.serving.server import all_ready_voices, make_server
from tests.servers import client_of
from tests.voices import tiny_voice


@pytest.fixture(scope="session")
def client():
    with client_of(make_server({"tiny": tiny_voice()}, Limits())) as client:
        yield client


@pytest.fixture(scope="session")
def ready():
    with client_of(make_server(all_ready_voices(Voice.load), Limits())) as client:
        yield client


@pytest.fixture
def start():
    """Starts a server with its own voices, access and limits."""
    with contextlib.ExitStack() as stack:

        def start(voices, access=None, text_format=None, **limits):
            server = make_server(voices, Limits(**limits), access, text_format)
            return stack.enter_context(client_of(server))

        yield start
