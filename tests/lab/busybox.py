"""A static BusyBox from Debian's source. Debian's own builds lack the applets for accounts."""

import shutil
from pathlib import Path

from debian import KEYRING, mirror
from release import RELEASES, STATE
from system import locked, sh, write

OPTIONS = """
STATIC LFS LONG_OPTS SHOW_USAGE BUSYBOX FEATURE_INSTALLER ASH SH_IS_ASH TEST TOUCH TRUE PS CRONTAB
ADDUSER DELUSER ADDGROUP DELGROUP PASSWD USE_BB_PWD_GRP USE_BB_SHADOW USE_BB_CRYPT
FEATURE_SHADOWPASSWDS
""".split()


def built() -> Path:
    binary = STATE / "busybox"
    with locked(STATE / "busybox.lock"):
        if not binary.exists():
            build(binary, STATE / "busybox-source")
    return binary


def build(binary: Path, work: Path) -> None:
    shutil.rmtree(work, ignore_errors=True)
    (work / "lists/partial").mkdir(parents=True)
    write(
        work / "sources.list",
        f"deb-src [signed-by={KEYRING}] {mirror()} {RELEASES[7].suite} main\n",
    )
    apt = (
        f"apt-get -o Dir::State::lists={work}/lists -o Dir::Cache={work} "
        f"-o Dir::Etc::sourcelist={work}/sources.list -o Dir::Etc::sourceparts=-"
    )
    switches = "; ".join(f"s/^# CONFIG_{name} is not set/CONFIG_{name}=y/" for name in OPTIONS)
    switches += '; s|^CONFIG_FEATURE_CROND_DIR=.*|CONFIG_FEATURE_CROND_DIR="/var/spool/cron"|'
    sh(
        "sh",
        "-ec",
        f"""cd {work}; {apt} update; {apt} source busybox; cd busybox-*/
        unset MAKEFLAGS; make allnoconfig; sed -i '{switches}' .config; yes '' | make oldconfig
        make -j2 busybox; mv busybox {binary}""",
    )
    shutil.rmtree(work)
