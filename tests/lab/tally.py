"""Runs checks side by side and counts them. Failures are repeated at the end of a long log."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field

from case import Case
from system import LabError

MOST_SHOWN = 4


@dataclass
class Verdict:
    name: str
    faults: list[str] = field(default_factory=list)
    note: str = ""
    evidence: str = ""
    skipped: bool = False

    def headline(self) -> str:
        word = "FAILS" if self.faults else "skips" if self.skipped else "holds"
        return f"{word} {self.name}{self.note}"


def skipping(case: Case) -> Verdict:
    return Verdict(case.name, skipped=True, note=f": only for Puppet {case.values('only')[0]}")


def side_by_side(
    check: Callable[[Case], Verdict], cases: list[Case], jobs: int
) -> Iterator[Verdict]:
    def timed(case: Case) -> Verdict:
        started = time.monotonic()
        try:
            verdict = check(case)
        except LabError as error:
            verdict = Verdict(case.name, faults=[f"the lab could not run it: {error}"])
        verdict.note += f" ({time.monotonic() - started:.0f} s)"
        return verdict

    pool = ThreadPoolExecutor(jobs)
    try:
        for future in as_completed([pool.submit(timed, case) for case in cases]):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def account(verdict: Verdict, verbose: bool) -> str:
    if verbose:
        details = [*verdict.faults, *verdict.evidence.splitlines()]
    else:
        details = [fault[:600] for fault in verdict.faults[:MOST_SHOWN]]
        details += (
            [f"and {len(verdict.faults) - MOST_SHOWN} more; -v shows all"]
            if len(verdict.faults) > MOST_SHOWN
            else []
        )
        details += (
            [f"| {line[:300]}" for line in verdict.evidence.splitlines()[-6:]]
            if verdict.faults
            else []
        )
    return "\n    ".join([verdict.headline(), *details])


def conclude(verdicts: Iterable[Verdict], verbose: bool, quiet: bool = False) -> bool:
    passed, skipped, failures = 0, 0, []
    for verdict in verdicts:
        if verdict.faults or not quiet:
            print(account(verdict, verbose), flush=True)
        if verdict.faults:
            failures.append(account(verdict, verbose=False))
        elif verdict.skipped:
            skipped += 1
        else:
            passed += 1
    if failures and passed:
        print("\nOnce more, what failed:", *failures, sep="\n")
    print(
        f"{passed} passed, {len(failures)} failed" + (f", {skipped} skipped" if skipped else ""),
        flush=True,
    )
    return bool(passed + skipped) and not failures
