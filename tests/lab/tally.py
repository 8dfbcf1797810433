"""Counts results, and repeats the failures at the end, where the tail of a long log still shows them."""

from dataclasses import dataclass, field


@dataclass
class Tally:
    passed: int = 0
    failures: list[str] = field(default_factory=list)

    def record(self, passed: bool, verdict: str) -> None:
        print(verdict, flush=True)
        if passed:
            self.passed += 1
        else:
            self.failures.append(verdict)

    def conclude(self) -> bool:
        if self.failures and self.passed:
            print("\nOnce more, what failed:", *self.failures, sep="\n")
        print(f"{self.passed} passed, {len(self.failures)} failed")
        return bool(self.passed) and not self.failures
