"""Loads a server of its own on loopback, and checks each reply against its serial twin.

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

COMMAND = [sys.executable, "-c", "from tacotron_tf.cli.main import main; main()"]
DISTINCT_REQUESTS = 200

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
    sentences = Path(__file__).with_name("sentences.txt").read_text("utf-8").splitlines()
    return [
        {
            "text": " ".join(chance.sample(sentences, chance.choice([1, 1, 1, 2]))),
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
    chance = random.Random(0)
    requests = varied_requests(min(DISTINCT_REQUESTS, arguments.requests), chance)
    order = chance.choices(range(len(requests)), k=arguments.requests)

    with (
        running_server(arguments.voice) as (address, server),
        httpx.Client(base_url=address, timeout=120, trust_env=False) as client,
        ThreadPoolExecutor(arguments.clients) as clients,
    ):

        def ask(index: int) -> tuple[bytes, float, float]:
            """The reply's digest, its seconds, and the server's megabytes. An error is fatal."""
            started = time.perf_counter()
            reply = client.post("/synthesize", json=requests[index]).raise_for_status()
            took = time.perf_counter() - started
            return hashlib.sha256(reply.content).digest(), took, server.memory_info().rss / 1e6

        twins = [ask(index)[0] for index in range(len(requests))]
        started = time.perf_counter()
        digests, seconds, memory = zip(*clients.map(ask, order), strict=True)
        rate = len(order) / (time.perf_counter() - started)

    differing = sum(digest != twins[index] for digest, index in zip(digests, order, strict=True))
    quarters = ", ".join(f"{np.median(part):.0f}" for part in np.array_split(memory, 4))
    middle, slow = 1000 * np.percentile(seconds, [50, 99])
    print(f"{len(order)} requests from {arguments.clients} clients, no error, {rate:.1f} a second")
    print(f"Replies that differ from their serial twin: {differing}")
    print(f"Latency: median {middle:.0f} ms, 99th percentile {slow:.0f} ms")
    print(f"Server memory in each quarter of the run: {quarters} MB")
    sys.exit(bool(differing))


if __name__ == "__main__":
    main()
