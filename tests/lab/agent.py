"""The agent that a host is given, as `puppet`."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from release import Release
from system import write

RUBY = Path("/usr/bin/puppet")


@dataclass(frozen=True)
class Agent:
    release: Release
    path: Path
    emulator: Path | None = None

    @property
    def is_ruby(self) -> bool:
        return self.path == RUBY

    def install(self, root: Path) -> None:
        command = root / "usr/local/bin/puppet"
        if self.emulator:
            shutil.copy(self.emulator, root / "usr/local/lib/emulator")
            shutil.copy(self.path, root / "usr/local/lib/poppet")
            write(command, '#!/bin/sh\nexec /usr/local/lib/emulator /usr/local/lib/poppet "$@"\n')
            command.chmod(0o755)
        else:
            shutil.copy(root / RUBY.relative_to("/") if self.is_ruby else self.path, command)


def ruby(release: Release) -> Agent:
    return Agent(release, RUBY)
