"""A parity case or a drill: a file whose `#: key value` lines say how to stage and judge it."""

import re
from dataclasses import dataclass
from pathlib import Path

from system import LabError

HOST_KEYS = {"modules", "debian", "packages", "systemd", "no_ruby", "net_admin"}
JUDGING_KEYS = {"fails", "aborts", "only"}
PARITY_KEYS = (
    HOST_KEYS | JUDGING_KEYS | {"before", "between", "inspect", "args", "ignore", "secret"}
)
DRILL_KEYS = HOST_KEYS | {"manifest", "copies", "busybox", "only", "patch"}
SWITCHES = {"systemd", "no_ruby", "net_admin", "busybox"}
SCRIPTS = {"before", "between", "inspect", "manifest"}
WHOLE_RUN = "the run"


@dataclass(frozen=True)
class Failure:
    """A resource, or the whole run, and a pattern that fits each agent's words for the cause."""

    ref: str
    reason: str


@dataclass(frozen=True)
class Case:
    path: Path
    text: str
    lines: dict[str, list[str]]
    failures: tuple[Failure, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.path.parent.name}/{self.path.stem}"

    @property
    def manifest(self) -> str:
        return self.text if self.path.suffix == ".pp" else "\n".join(self.values("manifest"))

    def has(self, key: str) -> bool:
        return key in self.lines

    def values(self, key: str) -> list[str]:
        return self.lines.get(key, [])

    def words(self, key: str) -> list[str]:
        return " ".join(self.values(key)).split()

    def packages(self, puppet: int) -> list[tuple[str, ...]]:
        """Each line's, which must be able to go together. `7:name` is for that release alone."""
        lines = [re.sub(rf"\b{puppet}:|\b\d:\S+", "", line) for line in self.values("packages")]
        return [tuple(line.split()) for line in lines]

    def suits(self, puppet: int) -> bool:
        return not self.has("only") or self.words("only")[0] == str(puppet)


def load(path: Path) -> Case:
    """A line that the lab would pass over could leave a case proving nothing, so it is refused."""
    text = path.read_text()
    allowed = PARITY_KEYS if path.suffix == ".pp" else DRILL_KEYS
    lines: dict[str, list[str]] = {}
    failures = []
    for line in re.findall(r"^[ \t]*#:.*$", text, re.M):
        key, _, value = line.removeprefix("#: ").partition(" ")
        try:
            vet(key, value, allowed)
            if key in ("fails", "aborts"):
                failures.append(declared_failure(key, value))
        except ValueError as error:
            raise LabError(f"{path}: `{line}` {error}") from None
        lines.setdefault(key, []).append(value)
    return Case(path.absolute(), text, lines, tuple(failures))


def vet(key: str, value: str, allowed: set[str]) -> None:
    if key not in allowed:
        raise ValueError(f"is not a line that the lab knows. It takes {', '.join(sorted(allowed))}")
    if key in SWITCHES and value.strip():
        raise ValueError("should have no value")
    if key not in SWITCHES | SCRIPTS and not value.strip():
        raise ValueError("needs a value; see tests/lab/README.md")
    if key == "only" and not re.match(r"[78] \S", value):
        raise ValueError("should give 7 or 8, and then the reason")


def declared_failure(key: str, value: str) -> Failure:
    failure = Failure(WHOLE_RUN, value)
    if key == "fails":
        parts = re.fullmatch(r"([A-Z][\w:]*\[.*?\]) (.+)", value)
        if not parts:
            raise ValueError("should give a resource, such as File[/w/a], and then the reason")
        failure = Failure(*parts.groups())
    try:
        if any(re.search(failure.reason, text) for text in ("", "?")):
            raise ValueError("would accept any reason. Give words that name the cause")
    except re.error as error:
        raise ValueError(f"has a reason that is no regular expression: {error}") from None
    return failure


def select(names: list[str], folder: Path, suffix: str) -> list[Case]:
    paths: list[Path] = []
    for name in names or ["."]:
        places = (folder / name, folder / (name + suffix), Path(name))
        place = next((path for path in places if path.exists()), None)
        found = sorted(place.rglob("*" + suffix)) if place and place.is_dir() else [place]
        if not found or not all(path and path.suffix == suffix for path in found):
            raise LabError(f"{name} names no {suffix} file, in {folder} or as a path")
        paths += found
    return [load(path) for path in dict.fromkeys(paths)]
