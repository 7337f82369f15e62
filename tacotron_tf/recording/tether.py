"""Runs a command until standard input closes, as it does when the parent ends, however it ends.

python tether.py LOCK COMMAND...

The command then gets SIGTERM, on which training saves. Until it has, the next waits for LOCK.
"""

import contextlib
import os
import sys
import threading
from subprocess import DEVNULL, PIPE, STDOUT, Popen

import filelock


def main(lock: str, *command: str) -> int:
    with (
        filelock.FileLock(lock),
        Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT) as child,
    ):

        def end_with_parent() -> None:
            os.read(sys.stdin.fileno(), 1)
            child.terminate()

        threading.Thread(target=end_with_parent, daemon=True).start()
        for line in child.stdout or ():
            with contextlib.suppress(OSError):  # With no reader left, it must still get to save.
                os.write(sys.stdout.fileno(), line)
    return child.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
