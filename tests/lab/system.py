"""Small ways to drive this machine, shared by the whole lab."""

import fcntl
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class LabError(Exception):
    """The lab could not do its own work. This says nothing about the agent."""


def sh(*argv: object) -> str:
    words = [str(word) for word in argv]
    done = subprocess.run(
        words, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        raise LabError(
            f"`{' '.join(words)}` ended with code {done.returncode}:\n"
            + (done.stdout + done.stderr)[-3000:]
        )
    return done.stdout


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Take turns with other threads and lab commands. The kernel frees a killed one's lock."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
