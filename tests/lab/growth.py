"""How poppet's own CPU time grows, in first runs and in converged runs between exec guards.

The time of the commands that it starts is not counted. Two measured costs are subtracted: that of a
catalog with no resources, and, where all changes are to one file, that of writing it once for each.
"""

import json
import shutil
import statistics
from functools import cache
from pathlib import Path

import debian
from agent import Agent
from host import Host, Kind
from system import LabError, write
from workloads import WORKLOADS, Resource, Workload, resource

BAR = 15  # how many times the CPU it may take for ten times the work
MOST_GUARDS = 2000  # in larger workloads, several resources come between two guards
NOISY_RUNS = 3  # of a short run, and of one from which the time of its writes is subtracted
STOPWATCH = "/usr/bin/python3 /tmp/stopwatch.py"
EACH = 'each() { seq 0 $((N - 1)) | sed "s|.*|$1|"; }'


def timed(host: Host, resources: list[Resource], expected: int) -> float:
    shutil.copy(Path(__file__).with_name("stopwatch.py"), host.root / "tmp")
    write(host.root / "tmp/catalog.json", json.dumps({"resources": resources}))
    code, seconds = host.must(f"{STOPWATCH} run /tmp/catalog.json").split()
    if int(code) != expected:
        log = (host.root / "tmp/log").read_text()
        raise LabError(f"a run ended with code {code}, not {expected}:\n{log[-2000:]}")
    return float(seconds)


@cache
def start_up(agent: Agent) -> float:
    with Host(agent) as host:
        return statistics.median(timed(host, [], 0) for _ in range(9))


def between_guards(resources: list[Resource], stride: int) -> list[Resource]:
    mixed = []
    for n, each in enumerate(resources):
        mixed.append(each)
        if n % stride == 0:
            mixed.append(resource("Exec", f"guard{n}", command="/bin/false", unless="/bin/true"))
    return mixed


def size_of(host: Host, path: str) -> int:
    file = host.root / path.lstrip("/")
    return file.stat().st_size if file.is_file() else 0


def costs(agent: Agent, work: Workload, count: int) -> dict[str, float]:
    resources = [*work.once, *(map(work.each, range(count)) if work.each else [])]
    with Host(agent, Kind(net_admin="iptables" in work.packages)) as host:
        if work.packages:
            host.must(f"apt-get install -y --no-install-recommends {' '.join(work.packages)}")
        host.must(f"set -e; cd /w; N={count}; {EACH}\n{work.before}")
        first_size = size_of(host, work.rewrites)
        cost = {"first run": timed(host, resources, 2)}
        if work.rewrites:
            sizes = f"{first_size} {size_of(host, work.rewrites)}"
            cost["first run"] -= float(host.must(f"{STOPWATCH} write /tmp/floor {count} {sizes}"))
        if work.mixed:
            stride = max(1, work.count // MOST_GUARDS)
            cost["mixed"] = timed(host, between_guards(resources, stride), 0)
    return {key: seconds - start_up(agent) for key, seconds in cost.items()}


def ratios(agent: Agent, name: str) -> list[tuple[str, float, float]]:
    work = WORKLOADS[name]
    debian.download(agent.release, work.packages)
    small = int(work.count / work.step)
    parts = [costs(agent, work, small) for _ in range(NOISY_RUNS)]
    wholes = [costs(agent, work, work.count) for _ in range(NOISY_RUNS if work.rewrites else 1)]
    figures = []
    for key in wholes[0]:
        whole = statistics.median(each[key] for each in wholes)
        part = statistics.median(each[key] for each in parts)
        if part <= 0:
            raise LabError(f"{name} is too small to tell from start-up; raise its count")
        print(f"{name}, {key}: {small} take {part:.3f} s, {work.count} {whole:.3f} s")
        figures.append((f"{name} {key}, 10x the work, times", whole / part, BAR))
    return figures
