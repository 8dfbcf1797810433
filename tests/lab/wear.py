"""How much a converged run writes to the host's disk, for `lab scale`."""

import re
import shlex

import debian
import environment
from agent import Agent
from bench import MEASURED, TYPICAL, TYPICAL_MODULES
from host import Host

RUN = "puppet agent --onetime --no-daemonize --detailed-exitcodes --exclude_unchanged_resources"
WRITES = "write,writev,pwrite64,pwritev,pwritev2,copy_file_range,sendfile,splice"
NO_DISK = ("/dev/", "/proc/", "/sys/")
# Left out are our traces, and a file that the server's JVM keeps in the root under each host.
LISTING = r"""find / -xdev -type f -cnewer /tmp/stamp ! -path '/tmp/trace.*' \
  ! -path '/tmp/hsperfdata_*' -printf '%s %i %p\n'"""


def traced_bytes(host: Host) -> int:
    """All that went into files, those that are gone again included."""
    total = 0
    for line in host.must("cat /tmp/trace.*").splitlines():
        call = re.fullmatch(r"\w+\(\d+<(/[^>]*)>.* = (\d+)", line)
        if call and not call[1].startswith(NO_DISK):
            total += int(call[2])
    return total


def replaced_bytes(host: Host) -> int:
    """The whole size of each file whose inode or content is new. A new time alone is no rewrite."""
    before = set(host.must("cat /tmp/before").splitlines())
    total = 0
    for line in host.must(LISTING).splitlines():
        size, inode, path = line.split(" ", 2)
        digest = host.must(f"md5sum {shlex.quote(path)}").rstrip("\n")
        if not {digest, f"{inode} {path}"} <= before:
            print(f"wear: {size:>6} {path}")
            total += int(size)
    return total


def kilobytes(host: Host, command: str) -> float:
    """By whichever way of counting gives more, for a run half an hour after the last."""
    host.must(f"""sleep 1; rm -f /tmp/trace.*
    find /var/*/puppet -type f -exec touch -d '30 minutes ago' {{}} +
    find /var/*/puppet -type f -printf '%i %p\\n' -exec md5sum {{}} + >/tmp/before
    sleep 0.1; touch /tmp/stamp; sleep 0.1
    strace -ff -y -o /tmp/trace -e trace={WRITES} {command} --logdest console""")
    traced, replaced = traced_bytes(host), replaced_bytes(host)
    if not traced or not replaced:
        raise SystemExit("lab: the run did not even write its summary")
    print(f"wear: {traced} bytes written, and {replaced} in the files that changed", flush=True)
    return max(traced, replaced) / 1000


def figures(agent: Agent) -> list[tuple[str, float, float]]:
    command = f"{RUN} --environment {environment.publish(agent.release, TYPICAL, TYPICAL_MODULES)}"
    debian.download(agent.release, ("strace",))
    with Host(agent, MEASURED) as host:
        host.must("apt-get install -y --no-install-recommends strace")
        host.must(f"{command} || [[ $? == 2 ]]")
        return [
            ("converged run, kB rewritten", kilobytes(host, command), 10),
            ("the same offline, kB rewritten", kilobytes(host, f"{command} --serverport 1"), 10),
        ]
