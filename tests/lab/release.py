"""The releases of Puppet that the lab can stand up, and where it keeps each one's state."""

import os
from dataclasses import dataclass
from pathlib import Path

STATE = Path(os.environ.get("LAB_STATE", "/var/tmp/poppet-lab")).absolute()
# Where the server and every host see `Release.shared`, so that no result names this machine's.
INSIDE = Path("/lab")


@dataclass(frozen=True)
class Release:
    puppet: int
    suite: str
    archive_module: str

    @property
    def state(self) -> Path:
        return STATE / f"puppet{self.puppet}"

    @property
    def root(self) -> Path:
        """A Debian system with Puppet. The server runs there, and hosts are overlays of it."""
        return self.state / "root"

    @property
    def shared(self) -> Path:
        """The server's files, modules and downloaded packages."""
        return self.state / "shared"


RELEASES = {
    7: Release(7, "bookworm", "puppet-archive"),
    8: Release(8, "trixie", "voxpupuli-archive"),
}
