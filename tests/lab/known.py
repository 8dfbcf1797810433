"""Differences that are not yet put right. One that has gone fails too, so the list shrinks."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from system import LabError

LAB = Path(__file__).parent
LIST = LAB / "known.toml"
# A pattern spells out at least this much before any `*`, which is more than "ours: run 1: ".
SHORTEST_OPENING = 16


@dataclass(frozen=True)
class Difference:
    puppet: int
    reason: str
    where: list[str]
    findings: list[str]


@cache
def differences() -> list[Difference]:
    listed = [
        Difference(**entry) for entry in tomllib.loads(LIST.read_text()).get("difference", [])
    ]
    for name in (name for difference in listed for name in difference.where):
        if name != "facts" and not (LAB / name).is_file():
            raise LabError(f"{LIST} names {name}, which does not exist. Remove it from the list")
    for pattern in (pattern for difference in listed for pattern in difference.findings):
        if len(pattern.partition("*")[0]) < SHORTEST_OPENING:
            raise LabError(f"{LIST} has `{pattern}`, which is too wide. Name the difference")
    return listed


def fits(finding: str, pattern: str) -> bool:
    """Only `*` is special, since findings are full of brackets."""
    return bool(re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), finding, re.S))


def unexplained(puppet: int, where: str, findings: list[str]) -> list[str]:
    """The findings that are not on the list, and what is on the list but was not found."""
    patterns = [
        pattern
        for known in differences()
        if known.puppet == puppet and where in known.where
        for pattern in known.findings
    ]
    new = [
        finding for finding in findings if not any(fits(finding, pattern) for pattern in patterns)
    ]
    gone = [
        pattern for pattern in patterns if not any(fits(finding, pattern) for finding in findings)
    ]
    return new + [f"no longer found, so take it out of {LIST.name}: {pattern}" for pattern in gone]
