"""Wine and a booted prefix, as a layer that goes over a release's root for the Windows drills."""

import hashlib
import shutil
from pathlib import Path

import debian
from host import overlay
from release import Release
from system import locked, sh, write

PREFIX = "var/wine"
SOURCES = Path(__file__).with_name("windows")
WINE_PRELUDE = Path(__file__).with_name("wine-prelude.sh").read_text()
# Wine makes the prefix before it loads the first program that it is given. Only a program that
# begins in the finished prefix, as the drills' do, shows whether that is sound.
BOOT = f"""{WINE_PRELUDE}
wine wineboot.exe --help || echo "the first program ended with code $?"
/usr/lib/wine/wineserver -w
wine cmd.exe /c exit
/usr/lib/wine/wineserver -w"""
COMPILE = ["x86_64-w64-mingw32-gcc", "-Wall", "-Werror"]


def layer(release: Release) -> Path:
    home = release.state / "wine"
    recipe = hashlib.sha256(
        repr([BOOT, *(path.read_text() for path in sorted(SOURCES.glob("*.c")))]).encode()
    ).hexdigest()
    with locked(release.state / "wine.lock"):
        if not (home / recipe).exists():
            shutil.rmtree(home, ignore_errors=True)
            build(release, home)
            write(home / recipe, "")
    return home / "layer"


def build(release: Release, home: Path) -> None:
    root = home / "root"
    root.mkdir(parents=True)
    overlay([release.root], home / "layer", root, "volatile")
    try:
        debian.install(release, ["wine", "wine64"], root)
        sh("unshare", "--net", *debian.inside(release, "sh", "-ec", BOOT, root=root))
        system = root / PREFIX / "drive_c/windows/system32"
        sh(
            *COMPILE,
            "-shared",
            "-o",
            system / "bcryptprimitives.dll",
            SOURCES / "bcryptprimitives.c",
        )
        sh(*COMPILE, "-o", system / "probe.exe", SOURCES / "probe.c")
    finally:
        sh("umount", "-l", root)
