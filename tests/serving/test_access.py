"""The API key and CORS, and the command that takes them."""

import os
import re
import socket
from urllib.parse import urlsplit

import httpx
import pytest

from tacotron_tf.cli.main import main
from tacotron_tf.serving.limits import Access
from tests.servers import command
from tests.voices import tiny_voice

KEY = "open-sesame"
ORIGIN = "http://localhost:3000"


def test_with_a_key_only_the_page_the_health_check_and_open_webuis_lists_are_open(start):
    client = start({"tiny": tiny_voice()}, Access(KEY))
    for path in ("/", "/page/main.js", "/page/pages.css", "/health", "/v1/audio/voices"):
        assert client.get(path).status_code == 200
    for path in ("/synthesize?text=Hi", "/voices", "/v1/models"):
        for wrong in (b"Bearer", b"Bearer open", f"Basic {KEY}", b"Bearer \xff"):
            assert client.get(path, headers={"Authorization": wrong}).status_code == 401
        assert "API key" in client.get(path).json()["error"]["message"]
        assert client.get(path, headers={"Authorization": f"Bearer {KEY}"}).status_code == 200


def test_only_listed_origins_may_read_replies_and_errors(client, start):
    def allowed(client, origin, method="GET"):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        headers["Access-Control-Request-Headers"] = "authorization, x-stainless-os"
        reply = client.request(method, "/v1/audio/speech", headers=headers)
        return reply.status_code, reply.headers.get("access-control-allow-origin")

    guarded = start({"tiny": tiny_voice()}, Access(KEY, [f"{ORIGIN}/"]))
    assert allowed(client, ORIGIN) == (405, None)
    assert allowed(guarded, ORIGIN, "OPTIONS") == (200, ORIGIN)
    assert allowed(guarded, ORIGIN) == (401, ORIGIN)
    assert allowed(guarded, "http://localhost:3001") == (401, None)


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--api_key=", "not be empty"),
        ("--cors_origin=localhost:3000", "a scheme and a host"),
        ("--wyoming_allow=my-hub", "Give an address"),
        ("--wyoming_port=9000", "both 9000"),
    ],
)
def test_a_flag_that_would_not_do_its_job_is_refused(flag, message):
    with pytest.raises(SystemExit, match=message):
        main(["serve", flag])


@pytest.mark.slow
def test_the_command_logs_neither_its_key_nor_a_traceback_when_stopped_mid_stream():
    flags = ["--port=0", "--wyoming_port=0", "--wyoming_allow=127.0.0.1"]
    environment = os.environ | {"TACOTRON_TF_API_KEY": KEY}
    with command("serve", *flags, env=environment) as (server, address, log):
        assert httpx.get(f"{address}/voices", trust_env=False).status_code == 401
        text = "<speak>" + "Hi.<break time='60s'/>" * 9 + "</speak>"
        unread = httpx.stream(
            "POST",
            f"{address}/synthesize",
            json={"text": text, "stream": True},
            headers={"Authorization": f"Bearer {KEY}"},
            trust_env=False,
            timeout=60,
        )
        wyoming = urlsplit(re.search(r"tcp://\S+", log)[0])
        with unread as reply, socket.create_connection((wyoming.hostname, wyoming.port)):
            assert reply.status_code == 200
            server.terminate()
            log += server.stderr.read()
    assert not re.search(f"{KEY}|Traceback|ERROR", log)
