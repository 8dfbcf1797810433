"""A static BusyBox from Debian's source package. Debian's own builds leave out the applets for accounts."""

import shutil
from pathlib import Path

import server
from server import sh

OPTIONS = """STATIC LFS LONG_OPTS SHOW_USAGE BUSYBOX FEATURE_INSTALLER ASH SH_IS_ASH TEST TOUCH TRUE PS CRONTAB ADDUSER DELUSER
ADDGROUP DELGROUP PASSWD USE_BB_PWD_GRP USE_BB_SHADOW USE_BB_CRYPT FEATURE_SHADOWPASSWDS""".split()


def built() -> Path:
    binary, work = server.STATE / "busybox", server.STATE / "busybox-source"
    if binary.exists():
        return binary
    shutil.rmtree(work, ignore_errors=True)
    (work / "lists/partial").mkdir(parents=True)
    mirror = sh("apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE)", "Label: Debian", "Component: main").splitlines()[0]
    server.write(work / "sources.list", f"deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] {mirror} main\n")
    apt = f"apt-get -o Dir::State::lists={work}/lists -o Dir::Cache={work} -o Dir::Etc::sourcelist={work}/sources.list -o Dir::Etc::sourceparts=-"
    switches = "; ".join(f"s/^# CONFIG_{name} is not set/CONFIG_{name}=y/" for name in OPTIONS)
    switches += '; s|^CONFIG_FEATURE_CROND_DIR=.*|CONFIG_FEATURE_CROND_DIR="/var/spool/cron"|'
    sh("sh", "-ec", f"""cd {work}; {apt} update; {apt} source busybox; cd busybox-*/
        unset MAKEFLAGS; make allnoconfig; sed -i '{switches}' .config; yes '' | make oldconfig; make -j2 busybox; cp busybox {binary}""")
    shutil.rmtree(work)
    return binary
