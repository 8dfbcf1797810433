"""The Debian root of a release, made from the machine's mirror. The machine is left as it is."""

import json
import re
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path

from release import INSIDE, Release
from system import LabError, locked, sh, write

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
PACKAGES = """
puppet-agent puppetserver facter systemd systemd-sysv libnss-systemd dbus cron iproute2 procps time
curl socat git openssl ca-certificates gnupg python3 python3-pip file unzip zip xz-utils bzip2
netbase tzdata lsb-release adduser login bash-completion util-linux-extra dpkg-dev
""".split()
MODULES = """
puppetlabs-stdlib puppetlabs-concat puppetlabs-inifile puppetlabs-apt puppetlabs-ntp
puppetlabs-apache puppetlabs-haproxy puppetlabs-xinetd puppetlabs-vcsrepo puppetlabs-firewall
puppetlabs-cron-core puppetlabs-host-core puppetlabs-sshkeys-core puppetlabs-mount-core
puppetlabs-mailalias-core saz-ssh saz-memcached rodjek-logrotate aboe-chrony camptocamp-systemd
arioch-redis theforeman-dns puppetlabs-postgresql
""".split()

ENVIRONMENT = [
    "env",
    "-i",
    "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME=/root",
    "LANG=C.UTF-8",
]
QUICK_DPKG = [
    "force-unsafe-io",
    "path-exclude=/usr/share/doc/*",
    "path-exclude=/usr/share/locale/*",
    "path-exclude=/usr/share/man/*",
    "path-include=/usr/share/man/man[1-9]",
]
ENTER = f"""mount -t proc proc "$0/proc"; mount --rbind /dev "$0/dev"
mount --bind "$1" "$0{INSIDE}"; shift; exec chroot "$0" "$@" """


def inside(release: Release, *argv: object, root: Path | None = None) -> list[str]:
    """A command line that runs in the root itself. Its mounts and its children end with it."""
    words = [
        "unshare",
        "--mount",
        "--pid",
        "--kill-child",
        "sh",
        "-ec",
        ENTER,
        root or release.root,
        release.shared,
    ]
    return [str(word) for word in (*words, *ENVIRONMENT, "DEBIAN_FRONTEND=noninteractive", *argv)]


@cache
def mirror() -> str:
    found = sh(
        "apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian", "Component: main"
    ).split()
    if not found:
        raise LabError(
            "cannot make a Debian root: this machine's apt knows no Debian mirror. "
            "Run `apt-get update`"
        )
    return found[0]


def packages(release: Release) -> list[str]:
    return PACKAGES + [f"puppet-module-{name}" for name in (*MODULES, release.archive_module)]


def bootstrap(release: Release) -> None:
    print(f"lab: installing Debian {release.suite} with Puppet {release.puppet}", file=sys.stderr)
    root = release.root
    with tempfile.TemporaryDirectory() as tool:
        sh(
            "env",
            "-C",
            tool,
            "sh",
            "-ec",
            "apt-get download mmdebstrap; dpkg -x mmdebstrap_*.deb .",
        )
        sh(
            "env",
            f"PATH={tool}/usr/bin:/usr/sbin:/usr/bin",
            "unshare",
            "--mount",
            "--pid",
            "--kill-child",
            "--mount-proc",
            "mmdebstrap",
            "--mode=root",
            "--variant=minbase",
            "--skip=cleanup/apt/lists",
            f"--keyring={KEYRING}",
            '--aptopt=Acquire::Retries "3"',
            *(f"--dpkgopt={option}" for option in QUICK_DPKG),
            release.suite,
            root,
            f"deb {mirror()} {release.suite} main",
        )
    (root / INSIDE.name).mkdir()
    (release.shared / "archives/partial").mkdir(parents=True)
    write(root / "etc/apt/apt.conf.d/lab", f'Dir::Cache::archives "{INSIDE}/archives";\n')
    shutil.copy("/etc/hosts", root / "etc/hosts")
    # Installing a package starts no service: on a host, that is the agent's work.
    write(root / "usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n")
    (root / "usr/sbin/policy-rc.d").chmod(0o755)
    install(release, packages(release), root)
    sh(*inside(release, "sh", "-ec", "apt-get clean; apt-cache gencaches"))
    (root / "etc/dpkg/dpkg.cfg.d/99mmdebstrap").unlink()
    # The day of installation would otherwise be in every result that touches an account.
    shadow = root / "etc/shadow"
    shadow.write_text(re.sub(r"(?m)^([^:]*:[^:]*):\d+:", r"\1:19000:", shadow.read_text()))


def install(release: Release, names: list[str], root: Path) -> None:
    """Packages' own scripts run with no network."""
    apt_install = [
        "apt-get",
        "install",
        "-y",
        "--no-install-recommends",
        "-oDpkg::Use-Pty=0",
        *names,
    ]
    fetch(release, *apt_install, "--download-only")
    sh("unshare", "--net", *inside(release, *apt_install, root=root))


def fetch(release: Release, *apt: object) -> None:
    with locked(release.state / "apt.lock"):
        try:
            sh(*inside(release, *apt))
        except LabError as error:
            raise LabError(
                f"{error}\nIf the mirror has moved on, run `lab clean` and try again"
            ) from None


@cache
def download(release: Release, names: tuple[str, ...]) -> None:
    """Put packages, and all that they bring, where a host can install them with no network."""
    done = release.state / "downloaded" / "+".join(names)
    if names and not done.exists():
        fetch(release, "apt-get", "install", "-y", "--download-only", *names)
        write(done, "")


def unpack_module(release: Release, name: str) -> Path:
    """Debian's `puppet-module-NAME`, in a folder that is named as Puppet expects."""
    home = release.shared / "debian" / name
    with locked(release.state / "modules.lock"):
        if not (home / "ready").exists():
            shutil.rmtree(home, ignore_errors=True)
            home.mkdir(parents=True)
            script = f"""cd {INSIDE}/debian/{name}
                apt-get download puppet-module-{name}; dpkg -x *.deb unpacked"""
            fetch(release, "sh", "-ec", script)
            metadata = min(home.rglob("metadata.json"), key=lambda path: len(path.parts))
            short_name = re.split("[-/]", json.loads(metadata.read_text())["name"])[-1]
            metadata.parent.rename(home / short_name)
            write(home / "ready", short_name)
    return INSIDE / "debian" / name / (home / "ready").read_text()


@cache
def versions(release: Release) -> dict[str, str]:
    """The version of every package that the root has, or would install."""
    listing = release.state / "versions"
    with locked(release.state / "versions.lock"):
        if not listing.exists():
            script = "apt-cache dumpavail | grep -E '^(Package|Version): '"
            write(listing, sh(*inside(release, "sh", "-ec", script)))
    return dict(re.findall(r"Package: (\S+)\nVersion: (\S+)", listing.read_text()))


def recipe(release: Release) -> str:
    return " ".join([release.suite, *packages(release), *QUICK_DPKG])


def is_ready(release: Release) -> bool:
    stamp = release.state / "recipe"
    return stamp.exists() and stamp.read_text() == recipe(release)


def make_root(release: Release) -> None:
    """Start from nothing, since what is there is out of date or was left half made."""
    shutil.rmtree(release.state, ignore_errors=True)
    release.state.mkdir(parents=True)
    bootstrap(release)
    write(release.state / "recipe", recipe(release))
