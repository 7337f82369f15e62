"""Loads a server of its own on loopback, and checks its replies and its memory.

pip install '.[benchmark]'
python benchmarks/server_load.py [--voice V] [--clients 16] [--requests 2000]
"""

import argparse
import contextlib
import hashlib
import random
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil

COMMAND = [sys.executable, "-m", "tacotron_tf"]
MOST_WORDS = 60
WARM_UP_REQUESTS = 50
REPEATED_REQUESTS = 50
ALLOWED_GROWTH = 0.1

Fields = dict[str, Any]


@contextlib.contextmanager
def running_server(voice: str | None) -> Iterator[tuple[str, psutil.Process]]:
    command = [*COMMAND, "serve", "--port", "0", *(["--voice", voice] if voice else [])]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            for line in server.stderr or ():
                if address := re.search(r"^Serving .* (http://\S+)", line):
                    threading.Thread(target=sys.stderr.writelines, args=[server.stderr]).start()
                    yield address[1], psutil.Process(server.pid)
                    return
                sys.stderr.write(line)
            sys.exit("The server did not start.")
        finally:
            server.terminate()
            server.wait()


def varied_requests(count: int, chance: random.Random) -> list[Fields]:
    """Each is one sentence of its own length, since a runtime may keep memory for each shape."""
    words = re.findall(
        r"[a-z']+", Path(__file__).with_name("sentences.txt").read_text("utf-8").lower()
    )
    return [
        {
            "text": " ".join(chance.choices(words, k=chance.randint(1, MOST_WORDS))),
            "pace": chance.uniform(0.8, 1.6),
            "pitch_shift": chance.uniform(-4, 4),
            "seed": seed,
            "stream": chance.random() < 0.5,
        }
        for seed in range(count)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--voice", help="as for `serve`; the bundled voice if absent")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--requests", type=int, default=2000)
    arguments = parser.parse_args()
    requests = varied_requests(arguments.requests, random.Random(0))

    with (
        running_server(arguments.voice) as (address, server),
        httpx.Client(base_url=address, timeout=120, trust_env=False) as client,
        ThreadPoolExecutor(arguments.clients) as clients,
    ):

        def ask(fields: Fields) -> tuple[bytes, float, float]:
            """The reply's digest, its seconds, and the server's megabytes. An error is fatal."""
            started = time.perf_counter()
            reply = client.post("/synthesize", json=fields).raise_for_status()
            took = time.perf_counter() - started
            return hashlib.sha256(reply.content).digest(), took, server.memory_info().rss / 1e6

        started = time.perf_counter()
        digests, seconds, memory = zip(*clients.map(ask, requests), strict=True)
        rate = len(requests) / (time.perf_counter() - started)
        # Afterwards, so that they warm nothing up.
        alone = [ask(fields)[0] for fields in requests[-REPEATED_REQUESTS:]]

    differing = sum(a != b for a, b in zip(alone, digests[-REPEATED_REQUESTS:], strict=True))
    middle, slow = 1000 * np.percentile(seconds, [50, 99])
    warm = max(memory[:WARM_UP_REQUESTS])
    growth = max(memory) / warm - 1
    print(
        f"{len(requests)} requests from {arguments.clients} clients, no error, {rate:.1f} a second"
    )
    print(f"Of the last {len(alone)} replies, {differing} differ when asked for again alone")
    print(f"Latency: median {middle:.0f} ms, 99th percentile {slow:.0f} ms")
    print(f"Most memory in the first {WARM_UP_REQUESTS} requests: {warm:.0f} MB")
    print(f"Most in all: {max(memory):.0f} MB, {growth:.1%} more. At the end: {memory[-1]:.0f} MB")
    sys.exit(bool(differing) or growth >= ALLOWED_GROWTH)


if __name__ == "__main__":
    main()
