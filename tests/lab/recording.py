"""The Ruby agent's results, kept in the repository while a case and its packages stand."""

import hashlib
import json
import os
import re
from pathlib import Path

import debian
import environment
import fixtures
from case import Case
from observation import Run, Seen
from release import Release
from system import write

FOLDER = Path(__file__).with_name("recorded")
CASES = Path(__file__).resolve().with_name("cases")
# Raise it when the layout changes, or what observation.py notes.
FORMAT = 1
PUPPET = ["puppet-agent", "puppetserver", "facter"]
# Comments, and lines that only judge, change nothing that the Ruby agent does.
INERT = re.compile(r"^#(: (fails|aborts|only|no_ruby)\b|(?!:)).*\n", re.M)
MOST_PACKAGED_PATHS = 20


def place(release: Release, case: Case) -> Path:
    """Cases from outside the project have their results kept with the lab's state."""
    folder = (
        FOLDER / str(release.puppet)
        if case.path.resolve().is_relative_to(CASES)
        else release.state / "recorded"
    )
    return folder / f"{case.name}.json"


def key(release: Release, case: Case) -> dict[str, str]:
    packages = [
        *PUPPET,
        *(name for names in case.packages(release.puppet) for name in names),
        *(f"puppet-module-{name}" for name in case.words("debian")),
    ]
    own = {}
    for name in case.words("modules"):
        if folder := environment.own_module(release, name, case.path.parent.parent):
            own[name] = environment.content_digest(folder)
        else:
            packages.append(forge_package(release, name))
    digest = hashlib.sha256(
        repr([INERT.sub("", case.text), own, fixtures.DEBS]).encode()
    ).hexdigest()[:12]
    return {
        "format": str(FORMAT),
        "case": digest,
        **{name: debian.versions(release).get(name, "virtual") for name in packages},
    }


def forge_package(release: Release, module: str) -> str:
    """Debian links each module, through its alternatives, to a folder named after the package."""
    link = release.root / environment.FORGE / module
    while link.is_symlink():
        link = Path(f"{release.root}{os.readlink(link)}")
    return f"puppet-module-{link.name}"


def folded(seen: Seen) -> Seen:
    """Packages bring thousands of files. A digest confirms them, and a mismatch is run afresh."""
    packaged = {path: value for path, value in seen.items() if re.match("/usr/(?!local)", path)}
    if len(packaged) <= MOST_PACKAGED_PATHS:
        return seen
    digest = hashlib.sha256(json.dumps(packaged, sort_keys=True).encode()).hexdigest()[:16]
    return {
        **{name: value for name, value in seen.items() if name not in packaged},
        "/usr": f"{len(packaged)} paths, sha256 {digest}",
    }


def save(release: Release, case: Case, runs: list[Run]) -> None:
    first, second = (folded(run.seen) for run in runs)
    sections = {
        "key": key(release, case),
        "run 1": first,
        "run 1 reasons": runs[0].reasons,
        "run 2 changes": {
            name: value
            for name, value in second.items()
            if name not in first or first[name] != value
        },
        "run 2 lacks": [name for name in first if name not in second],
        "run 2 reasons": runs[1].reasons,
    }
    write(
        place(release, case),
        "{\n"
        + ",\n".join(f'"{name}": {an_entry_a_line(part)}' for name, part in sections.items())
        + "\n}\n",
    )


def an_entry_a_line(part: Seen | list[str]) -> str:
    if isinstance(part, list) or not part:
        return json.dumps(part, indent=2)
    return (
        "{\n"
        + ",\n".join(f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in part.items())
        + "\n}"
    )


def load(release: Release, case: Case) -> list[Run] | None:
    """The folded runs, unless there are none for this case and these packages."""
    path = place(release, case)
    kept = json.loads(path.read_text()) if path.exists() else None
    if not kept or kept.get("key") != key(release, case):
        return None
    second = {
        name: value for name, value in kept["run 1"].items() if name not in kept["run 2 lacks"]
    } | kept["run 2 changes"]
    return [Run(kept["run 1"], kept["run 1 reasons"]), Run(second, kept["run 2 reasons"])]


def remove_all_but(release: Release, cases: list[Case]) -> None:
    for path in set((FOLDER / str(release.puppet)).rglob("*.json")) - {
        place(release, case) for case in cases
    }:
        path.unlink()
