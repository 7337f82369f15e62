"""Real servers on free loopback ports."""

import contextlib
import re
import socket
import subprocess
import sys
import threading

import httpx


@contextlib.contextmanager
def client_of(server):
    """Runs a uvicorn server in a thread."""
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


@contextlib.contextmanager
def command(*arguments, program=None, **options):
    """A command that listens, with its address and what it has logged up to that."""
    program = [*(program or [sys.executable, "-m", "tacotron_tf"]), *arguments]
    with subprocess.Popen(program, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            log = ""
            while not (address := re.search(r"http://[\d.:]+\d", log)):
                line = process.stderr.readline()
                assert line, log
                log += line
            yield process, address[0], log
        finally:
            process.terminate()
