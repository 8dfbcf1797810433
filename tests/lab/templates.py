"""Renders the templates of Debian's Puppet modules, and made-up expressions, with both agents."""

import json
import re
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import debian
import expressions
from agent import Agent, ruby
from arguments import Arguments, without_classes
from host import Host, Kind
from release import INSIDE, Release
from system import locked, write
from tally import Verdict

SETS = 8
# Puppet has no limits of its own, and the machine is shared.
RUBY_KILOBYTES = 2_000_000
MATCH, BOTH_FAIL, DECLINED = "match", "fail in both", "declined"
DIFFER, ONLY_OURS, ONLY_RUBYS = "differ", "render only here", "fail only here"
FAULTS = (DIFFER, ONLY_OURS, ONLY_RUBYS)


@dataclass(frozen=True)
class Call:
    name: str
    template: str
    arguments: dict[str, object]


@dataclass(frozen=True)
class Outcome:
    text: bytes | None
    error: str = ""


def corpus(release: Release) -> Path:
    """Every `puppet-module-*` package. `modules` has their `lib`, which is all that agents get."""
    home = release.shared / "templates"
    with locked(release.state / "templates.lock"):
        if not (home / "ready").exists():
            shutil.rmtree(home, ignore_errors=True)
            (home / "packages").mkdir(parents=True)
            names = [name for name in debian.versions(release) if name.startswith("puppet-module-")]
            script = f"""cd {INSIDE}/templates/packages; apt-get download {" ".join(names)}
                for deb in *.deb; do dpkg -x $deb ${{deb%%_*}}; rm $deb; done"""
            debian.fetch(release, "sh", "-ec", script)
            for metadata in sorted(home.glob("packages/*/usr/share/puppet/*/*/metadata.json")):
                name = re.split("[-/]", json.loads(metadata.read_text())["name"])[-1]
                if (library := metadata.with_name("lib")).is_dir():
                    shutil.copytree(library, home / "modules" / name / "lib", dirs_exist_ok=True)
            write(home / "ready", "")
    return home / "packages"


def real_calls(release: Release) -> list[Call]:
    """Each template once as it is, and then without what no agent has, with several arguments."""
    calls, packages = [], corpus(release)
    for path in sorted(packages.rglob("*.epp")):
        package = path.relative_to(packages).parts[0].removeprefix("puppet-module-")
        name = f"{package}/{str(path).rpartition('/templates/')[2]}"
        shipped = path.read_bytes().decode()
        adapted = without_classes(shipped)
        for number, template in enumerate([shipped] + [adapted] * SETS):
            calls.append(Call(name, template, Arguments(template, f"{name} {number}").all()))
    return calls


def deferred(call: Call) -> dict[str, object]:
    arguments = [call.template, call.arguments]
    return {"__ptype": "Deferred", "name": "inline_epp", "arguments": arguments}


def by_ruby(release: Release, calls: list[Call]) -> list[Outcome]:
    with Host(ruby(release)) as host:
        write(host.root / "tmp/calls", json.dumps([deferred(call) for call in calls]))
        shutil.copy(Path(__file__).with_name("epp") / "render.rb", host.root / "tmp")
        render = f"ruby /tmp/render.rb /tmp/calls {INSIDE}/templates/modules >/tmp/outcomes"
        host.must(f"ulimit -v {RUBY_KILOBYTES}; {render}")
        outcomes = json.loads((host.root / "tmp/outcomes").read_text())
    return [
        Outcome(bytes.fromhex(it["text"])) if "text" in it else Outcome(None, it["error"])
        for it in outcomes
    ]


def by_agent(agent: Agent, calls: list[Call]) -> list[Outcome]:
    files = [
        {"type": "File", "title": f"/w/{number}", "parameters": {"content": deferred(call)}}
        for number, call in enumerate(calls)
    ]
    catalog = {"name": "node", "environment": "production", "resources": files, "edges": []}
    with Host(agent, Kind(no_ruby=True)) as host:
        write(host.root / "tmp/catalog", json.dumps(catalog))
        flags = f"--follow_puppet {agent.release.puppet} --no-preprocess_deferred"
        log = host.shell(f"puppet apply --catalog /tmp/catalog {flags}").stdout
        errors = dict(re.findall(r"^Error: .*?File\[/w/(\d+)\]: (.*)", log, re.M))
        texts = {path.name: path.read_bytes() for path in (host.root / "w").iterdir()}
    names = map(str, range(len(calls)))
    return [Outcome(texts.get(name), errors.get(name, log[-300:])) for name in names]


def judge(theirs: Outcome, ours: Outcome) -> str:
    if theirs.text is None:
        return BOTH_FAIL if ours.text is None else ONLY_OURS
    if ours.text is None:
        return DECLINED if "poppet does not support" in ours.error else ONLY_RUBYS
    return MATCH if ours.text == theirs.text else DIFFER


def summary(what: str, results: list[str]) -> str:
    counts = Counter(results)
    shares = [
        f"{counts[result]} {result} ({counts[result] / len(results):.1%})"
        for result in (MATCH, DECLINED, BOTH_FAIL, *FAULTS)
    ]
    return f"{len(results)} {what}: {', '.join(shares)}"


def check(agent: Agent, verbose: bool) -> list[Verdict]:
    real = real_calls(agent.release)
    made_up = [Call(it, it, expressions.ARGUMENTS) for it in expressions.templates()]
    calls = real + made_up
    with ThreadPoolExecutor() as pool:
        rubys = pool.submit(by_ruby, agent.release, calls)
        outcomes = list(zip(by_agent(agent, calls), rubys.result(), strict=True))
    results = [judge(theirs, ours) for ours, theirs in outcomes]
    verdicts = []
    for call, result, (ours, theirs) in zip(calls, results, outcomes, strict=True):
        said = [f"{it.error if it.text is None else it.text!r}" for it in (theirs, ours)]
        if result in FAULTS:
            verdicts.append(Verdict(call.name, [f"{result}: Ruby {said[0]}", f"ours {said[1]}"]))
            continue
        verdicts.append(Verdict(call.name))
        if verbose and result != MATCH:
            print(f"{result}: {call.name!r}: {said[1 if result == DECLINED else 0]}")
    # A template counts as the first of these that any of its calls comes to.
    ranking, worst = [*FAULTS, DECLINED, MATCH, BOTH_FAIL], {}
    for call, result in zip(real, results, strict=False):
        worst[call.name] = min(result, worst.get(call.name, result), key=ranking.index)
    print(summary("templates of modules", list(worst.values())))
    print(summary("calls of them", results[: len(real)]))
    print(summary("made-up expressions", results[len(real) :]))
    # Two agents that render nothing agree too.
    if 4 * list(worst.values()).count(MATCH) < 3 * len(worst):
        verdicts.append(Verdict("templates", ["fewer than three in four templates match"]))
    return verdicts
