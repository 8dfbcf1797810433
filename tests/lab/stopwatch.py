"""Runs on a host, and prints seconds of CPU.

`stopwatch.py run CATALOG` applies a catalog, and prints the exit code first. It counts poppet's
supervisor and run, in user and system time, and none of the commands that they start.

`stopwatch.py write FILE COUNT FIRST LAST` replaces a file that many times, as its size goes evenly
from the first to the last.
"""

import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

# The kernel adds a process's time to its parent's when it is reaped, together with that of its own
# children. So the supervisor is stopped until the run has ended and its time has been read.
STOP_SUPERVISOR = '#!/bin/sh\nkill -STOP "$(cut -d" " -f4 /proc/$PPID/stat)"\n'


def own_seconds(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def run(catalog: str) -> None:
    Path("/tmp/hold").write_text(STOP_SUPERVISOR)
    Path("/tmp/hold").chmod(0o755)
    words = ["puppet", "apply", "--catalog", catalog, "--detailed-exitcodes"]
    with open("/tmp/log", "w") as log:
        supervisor = subprocess.Popen(
            [*words, "--prerun_command", "/tmp/hold"], stdout=log, stderr=log
        )
    pid = supervisor.pid
    if os.waitid(os.P_PID, pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT).si_code != os.CLD_STOPPED:
        sys.exit(f"the run did not begin:\n{Path('/tmp/log').read_text()}")
    child = int(Path(f"/proc/{pid}/task/{pid}/children").read_text())
    select.select([os.pidfd_open(child)], [], [])
    seconds = own_seconds(child)
    supervisor.send_signal(signal.SIGCONT)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    seconds += own_seconds(pid)
    print(supervisor.wait(), seconds)


def write(path: str, count: int, first: int, last: int) -> None:
    content = memoryview(b"x" * max(first, last))
    started = time.process_time()
    for n in range(count):
        staged = os.open(f"{path}.new", os.O_WRONLY | os.O_CREAT)
        os.write(staged, content[: first + (last - first) * n // count])
        os.fsync(staged)
        os.close(staged)
        os.rename(f"{path}.new", path)
    print(time.process_time() - started)


if sys.argv[1] == "run":
    run(sys.argv[2])
else:
    write(sys.argv[2], *map(int, sys.argv[3:]))
