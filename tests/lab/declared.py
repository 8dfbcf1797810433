"""Holds runs to what the case declares. Two agents can agree and both be wrong."""

import re

from case import WHOLE_RUN, Case, Failure
from observation import Run

COMPLETED = (0, 2, 4, 6)


def breaches(case: Case, runs: list[Run]) -> list[str]:
    found = [
        f"run {number}: {breach}"
        for number, run in enumerate(runs, 1)
        for breach in in_run(case, run)
    ]
    met = {failure for run in runs for failure in explanations(case, run).values()}
    found += [
        f"{failure.ref} did not fail as declared: {failure.reason}"
        for failure in case.failures
        if failure not in met
    ]
    if case.has("inspect") and not any(run.seen["inspection"].strip() for run in runs):
        found.append("the inspection printed nothing")
    return found


def in_run(case: Case, run: Run) -> list[str]:
    scripts = ("staging exit code", "inspection exit code")
    found = [f"{name} is {run.seen[name]}" for name in scripts if run.seen.get(name)]
    if WHOLE_RUN not in run.reasons:
        if run.seen["exit code"] not in COMPLETED:
            found.append(f"exit code is {run.seen['exit code']}")
        if not run.seen["report"]:
            found.append("no report arrived")
        elif not any(name.endswith("] path") for name in run.seen):
            found.append("no resource was managed")
    explained = explanations(case, run)
    for ref, reason in run.reasons.items():
        if ref not in explained:
            is_declared = any(failure.ref == ref for failure in case.failures)
            how = "for another reason" if is_declared else "undeclared"
            found.append(f"{ref} failed, {how}: {reason}")
    return found


def explanations(case: Case, run: Run) -> dict[str, Failure]:
    """For each resource that failed, the first declaration that fits."""
    found: dict[str, Failure] = {}
    for failure in case.failures:
        if re.search(failure.reason, run.reasons.get(failure.ref, ""), re.I):
            found.setdefault(failure.ref, failure)
    return found


def disagreements(case: Case, theirs: Run, ours: Run) -> list[str]:
    """A resource may have several declared failures, but both agents must meet the same one."""
    want, got = explanations(case, theirs), explanations(case, ours)
    return [
        f"{ref} failed: ruby for {failure.reason}, ours for {got[ref].reason}"
        for ref, failure in want.items()
        if got.get(ref, failure) != failure
    ]
