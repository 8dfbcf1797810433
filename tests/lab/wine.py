"""A Wine prefix for the Windows drills. Each throwaway host sees a copy of its own."""

import shutil
from pathlib import Path

import server
from server import sh

PREFIX = server.STATE / "wine"
PACKAGES = ["wine", "wine64", "gcc-mingw-w64-x86-64-win32"]
SOURCES = Path(__file__).with_name("windows")
ENVIRONMENT = [f"WINEPREFIX={PREFIX}", "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe="]


def prepare() -> None:
    server.install(PACKAGES)
    if not (PREFIX / "ready").exists():
        shutil.rmtree(PREFIX, ignore_errors=True)
        sh(*server.IN_NET, "env", *ENVIRONMENT, "sh", "-ec", "/usr/lib/wine/wine64 wineboot; /usr/lib/wine/wineserver -w")
        (PREFIX / "ready").touch()
    system = PREFIX / "drive_c/windows/system32"
    compile_c = ["x86_64-w64-mingw32-gcc", "-Wall", "-Werror"]
    sh(*compile_c, "-shared", "-o", system / "bcryptprimitives.dll", SOURCES / "bcryptprimitives.c")
    sh(*compile_c, "-o", system / "probe.exe", SOURCES / "probe.c")
