"""The agent's size and idle memory, and how its time and memory grow with the work."""

import json
from collections.abc import Callable

import growth
import wear
import workloads
from agent import Agent
from bench import MEASURED, measure
from host import Host
from system import write
from workloads import Resource, resource

Catalog = dict[str, list[Resource]]

STEP = 4  # each workload is run whole and at this fraction
SLACK = 1.5  # growth may pass STEP by this much before it counts as faster than the work
APPLY = "puppet apply --catalog /tmp/catalog.json --detailed-exitcodes"


def files(count: int) -> Catalog:
    return {"resources": [resource("File", f"/w/f{n}", content=f"{n}\n") for n in range(count)]}


def chain(count: int) -> Catalog:
    return {
        "resources": [
            resource("Anchor", f"a{n}", notify=[f"Anchor[a{n - 1}]"] if n else [])
            for n in range(count)
        ]
    }


def classes(count: int) -> Catalog:
    members = [(name, f"/w/{name}{n}") for name in "AB" for n in range(count)]
    return {
        "resources": [
            resource("Class", "B"),
            resource("Class", "A", notify="Class[B]"),
            *(resource("File", path, content="") for _, path in members),
        ],
        "edges": [
            {"source": f"Class[{name}]", "target": f"File[{path}]"} for name, path in members
        ],
    }


def tree(_: int) -> Catalog:
    return {"resources": [resource("File", "/w", recurse=True, mode="0600", max_files=-1)]}


def lines(count: int) -> Catalog:
    each = (
        resource("File_line", f"l{n}", path="/w/lines", line=f"k{n}=v", match=f"^k{n}=")
        for n in range(count)
    )
    return {"resources": [resource("File", "/w/lines", ensure="file"), *each]}


def fragments(count: int) -> Catalog:
    each = (
        resource("Concat_fragment", f"c{n}", target="/w/joined", content=f"{n}\n")
        for n in range(count)
    )
    return {"resources": [resource("Concat_file", "/w/joined"), *each]}


CONVERGED: dict[str, tuple[Callable[[int], Catalog], int]] = {
    "files": (files, 100_000),
    "chain": (chain, 100_000),
    "classes": (classes, 5000),
    "tree": (tree, 200_000),
    "lines": (lines, 5000),
    "fragments": (fragments, 5000),
}


def converged(agent: Agent, name: str, count: int) -> dict[str, float]:
    with Host(agent, MEASURED) as host:
        write(host.root / "tmp/catalog.json", json.dumps(CONVERGED[name][0](count)))
        if name == "tree":
            host.must(
                f"cd /w; for d in $(seq {count // 1000}); do "
                "mkdir $d; (cd $d; seq 1000 | xargs touch); done"
            )
        host.must(f"{APPLY} >/dev/null; [[ $? == [02] ]]")
        return measure(host, APPLY, 3)


def converged_growth(agent: Agent, name: str) -> list[tuple[str, float, float]]:
    count = CONVERGED[name][1]
    part, whole = converged(agent, name, count // STEP), converged(agent, name, count)
    print(f"{name}: {count} take {whole['wall']:.3f} s and {whole['rss']:.1f} MiB", flush=True)
    return [
        (f"{name} {key}, {STEP}x the work, times", whole[key] / part[key], STEP * SLACK)
        for key in ("cpu", "rss")
    ]


def daemon(agent: Agent) -> list[tuple[str, float, float]]:
    """Resident memory after one run and after a thousand more, and wake-ups while idle."""
    script = """
    puppet agent --no-daemonize --use_cached_catalog --no-report --logdest /tmp/log & agent=$!
    idle() { until [[ $(grep -cs 'Applied catalog' /tmp/log) == $1 &&
      -z $(cat /proc/$agent/task/$agent/children) ]]; do :; done; }
    field() { awk "/^$1:/ {print \\$2}" /proc/$agent/status; }
    idle 1; sleep 1; field VmRSS; field RssAnon
    field voluntary_ctxt_switches; sleep 5; field voluntary_ctxt_switches
    for n in $(seq 2 1001); do kill -USR1 $agent; idle $n; done
    sleep 1; field RssAnon"""
    with Host(agent, MEASURED) as host:
        resident, own, woken_before, woken, own_later = map(int, host.must(script).split())
    return [
        ("idle daemon, MiB resident", resident / 1024, 3),
        ("idle wake-ups in 5 s", woken - woken_before, 0),
        ("daemon's own memory after 1,000 runs, times", own_later / own, 1.1),
    ]


def watching(agent: Agent) -> list[tuple[str, float, float]]:
    """With watch and 1,000 files: memory after repairing all of them, and any work while idle."""
    script = """
    cached=$(puppet config print client_datadir)/catalog; mkdir -p $cached
    cp /tmp/catalog.json $cached/$(puppet config print certname).json
    puppet agent --no-daemonize --use_cached_catalog --no-report --watch --logdest /tmp/log &
    agent=$!
    idle() { until grep -qs "$1" /tmp/log && (($(cat /w/f* | grep -c '^[0-9]') == 1000)) &&
      [[ -z $(cat /proc/$agent/task/$agent/children) ]]; do sleep 0.1; done; sleep 2; }
    field() { awk "/^$1:/ {print \\$2}" /proc/$agent/status; }
    work() { field voluntary_ctxt_switches; awk '{print $14 + $15}' /proc/$agent/stat; }
    idle 'Applied catalog'; for name in /w/f*; do echo junk >$name; done
    idle Repaired; field VmRSS; work; sleep 5; work"""
    with Host(agent, MEASURED) as host:
        write(host.root / "tmp/catalog.json", json.dumps(files(1000)))
        resident, woken_before, ticks_before, woken, ticks = map(int, host.must(script).split())
    return [
        ("watching 1,000 files, MiB resident", resident / 1024, 3),
        ("watching, wake-ups in 5 s", woken - woken_before, 0),
        ("watching, CPU ticks in 5 s", ticks - ticks_before, 0),
    ]


def download(agent: Agent) -> list[tuple[str, float, float]]:
    with Host(agent, MEASURED) as host:
        write(
            host.root / "tmp/catalog.json",
            json.dumps(
                {"resources": [resource("File", "/w/big", source="http://127.0.0.1:18080/big")]}
            ),
        )
        printed = host.must(f"""cd /tmp; truncate -s 1G big
        setsid -f /usr/bin/python3 -m http.server -b 127.0.0.1 18080 &>/dev/null
        until curl -sfI localhost:18080/big >/dev/null; do sleep 0.1; done
        /usr/bin/time -f %M {APPLY}; cmp big /w/big""")
    return [("1 GiB download, MiB", int(printed.split()[-1]) / 1024, 16)]


def size(agent: Agent) -> list[tuple[str, float, float]]:
    return [("binary, MB", agent.path.stat().st_size / 1e6, 5.5)]


OTHERS = {
    "size": size,
    "daemon": daemon,
    "watching": watching,
    "download": download,
    "wear": wear.figures,
}
WORKLOADS = [*OTHERS, *CONVERGED, *workloads.WORKLOADS]


def figures(agent: Agent, name: str) -> list[tuple[str, float, float]]:
    if name in OTHERS:
        return OTHERS[name](agent)
    return converged_growth(agent, name) if name in CONVERGED else growth.ratios(agent, name)


def check(agent: Agent, names: list[str]) -> bool:
    over = []
    for name in names or WORKLOADS:
        for label, figure, bar in figures(agent, name):
            print(f"  {label}: {figure:.2f} (at most {bar})", flush=True)
            over += [label] if figure > bar else []
    print("over: " + "; ".join(over) if over else "every bar is met")
    return not over
