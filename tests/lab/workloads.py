"""A workload for each built-in type, which `growth.py` runs at two sizes."""

from collections.abc import Callable
from dataclasses import dataclass

Resource = dict[str, object]


@dataclass(frozen=True)
class Workload:
    count: int  # the larger size
    each: Callable[[int], Resource] | None  # the resource with a number
    once: tuple[Resource, ...] = ()  # these come first, at any size
    before: str = ""  # shell, in /w; $N is the size, and `each TEXT` prints a line for each &
    rewrites: str = ""  # the file that each change writes anew
    mixed: bool = True  # whether it converges, and so can be run again between guards
    step: float = 10  # how many times the size is ten times the work
    packages: tuple[str, ...] = ()  # installed first


def resource(kind: str, title: str, **parameters: object) -> Resource:
    return {"type": kind, "title": title, "parameters": parameters}


def made(kind: str, title: str, **parameters: object) -> Callable[[int], Resource]:
    """In the title and in text, {n} is the resource's number, {tens} and {unit} its two parts."""

    def numbered(n: int) -> Resource:
        def fill(text: object) -> object:
            return text.format(n=n, tens=n // 10, unit=n % 10) if isinstance(text, str) else text

        return resource(kind, str(fill(title)), **{k: fill(v) for k, v in parameters.items()})

    return numbered


def nested(n: int) -> Resource:
    """A hundred trees, which grow in depth."""
    return resource("File", f"/w/{n % 100}" + "/d" * (n // 100), ensure="directory", mode="0750")


def side_by_side(n: int) -> Resource:
    """Trees of fifty levels, which grow in number."""
    return resource("File", f"/w/{n // 50}" + "/d" * (n % 50), ensure="directory", mode="0750")


# Each directory's whole path is in the catalog, the log and the report, and the bytes of those
# paths grow with the square of the depth. So 200 levels are ten times the work of 63.
DEPTH_STEP = 10**0.5

RULE = {"dport": "1{n}", "proto": "tcp", "jump": "accept"}
VARIABLE = {"lens": "Shellvars.lns", "changes": "set KEY{n} value"}
KEY = {"type": "ssh-ed25519", "key": "A" * 68}
INI = {"path": "/w/ini", "setting": "key{n}", "value": "value {n}"}
ITEM = {"path": "/w/ini", "setting": "key{tens}", "subsetting": "-X{unit}", "value": "on"}
LINE = {"path": "/w/lines", "line": "key{n}=value", "match": "^key{n}="}
REPO = {"baseurl": "http://localhost/{n}", "descr": "Repository {n}", "enabled": "1"}
MOUNT = {"device": "tmpfs", "fstype": "tmpfs", "options": "size=1m"}
# With commands of its own, since a real init system's time would all be left out anyway.
SERVICE = {"provider": "base", "start": "/bin/touch /w/{n}", "status": "/bin/test -e /w/{n}"}
ARCHIVE = {"source": "/w/a.tar", "extract": True, "extract_path": "/w/{n}", "creates": "/w/{n}/a"}

USERS = """each 'u&:x:1000&:100::/w/&:/bin/sh' >>/etc/passwd; each 'u&:!:1::::::' >>/etc/shadow"""
HOMES = f"{USERS}; each '&' | xargs mkdir -m 777"
TREES = """seq -f "%g$(printf '/d%.0s' $(seq 2 $((N / 100))))" 100 | xargs mkdir -p"""
# dpkg starts with no packages, so that the host's own do not hide the growth.
DEBS = """: >/var/lib/dpkg/status; mkdir -p deb/DEBIAN; for n in $(each '&'); do
printf '%s\\n' "Package: p$n" 'Version: 1' 'Architecture: all' 'Maintainer: lab' 'Description: p' \\
  >deb/DEBIAN/control; dpkg-deb -Znone -b deb $n.deb; done"""
GIT = "git init origin; git -C origin -c user.name=a -c user.email=a@b commit --allow-empty -m a"
YUM = "mkdir /etc/yum.repos.d"

WORKLOADS = {
    "anchor": Workload(50_000, made("Anchor", "a{n}"), (resource("File", "/w/f", content=""),)),
    "archive": Workload(
        500,
        made("Archive", "/w/{n}.tar", **ARCHIVE),
        before="touch a; tar cf a.tar a; each '&' | xargs mkdir",
    ),
    "augeas": Workload(
        500, made("Augeas", "a{n}", incl="/w/vars", **VARIABLE), packages=("augeas-tools",)
    ),
    "augeas-files": Workload(
        500, made("Augeas", "a{n}", incl="/w/{n}", **VARIABLE), packages=("augeas-tools",)
    ),
    "concat": Workload(
        20_000,
        made("Concat_fragment", "c{n}", target="/w/joined", content="{n}\n"),
        (resource("Concat_file", "/w/joined"),),
    ),
    "cron": Workload(1000, made("Cron", "c{n}", command="/bin/true {n}", user="root", hour="1")),
    "exec": Workload(2000, made("Exec", "/bin/touch /w/{n}", creates="/w/{n}")),
    "file": Workload(10_000, made("File", "/w/{n}", content="{n}\n", mode="0640")),
    "file-owners": Workload(4000, made("File", "/w/{n}", owner="u{n}"), before=HOMES),
    "file-trees": Workload(5000, side_by_side),
    "file-deep": Workload(20_000, nested, step=DEPTH_STEP),
    "file-recurse": Workload(
        20_000,
        None,
        (resource("File", "/w", recurse=True, mode="0750"),),
        TREES,
        mixed=False,
        step=DEPTH_STEP,
    ),
    "file_line": Workload(
        2000, made("File_line", "l{n}", **LINE), before="touch lines", rewrites="/w/lines"
    ),
    "file_line-edit": Workload(
        2000, made("File_line", "l{n}", **LINE), (), "each key\\&=old >lines", "/w/lines"
    ),
    "firewall": Workload(500, made("Firewall", "{n:03} rule", **RULE), packages=("iptables",)),
    "group": Workload(1000, made("Group", "g{n}", ensure="present")),
    "host": Workload(2000, made("Host", "h{n}.lab.test", ip="10.0.0.1"), rewrites="/etc/hosts"),
    "ini_setting": Workload(
        2000, made("Ini_setting", "i{n}", section="one", **INI), rewrites="/w/ini"
    ),
    "ini_setting-sections": Workload(
        2000, made("Ini_setting", "i{n}", section="s{n}", **INI), rewrites="/w/ini"
    ),
    "ini_setting-turns": Workload(
        2000, made("Ini_setting", "i{n}", section="s{unit}", **INI), rewrites="/w/ini"
    ),
    "ini_subsetting": Workload(2000, made("Ini_subsetting", "i{n}", **ITEM), rewrites="/w/ini"),
    "mailalias": Workload(
        2000, made("Mailalias", "a{n}", recipient="root"), rewrites="/etc/aliases"
    ),
    "mount": Workload(
        2000, made("Mount", "/w/{n}", ensure="defined", **MOUNT), rewrites="/etc/fstab"
    ),
    "mount-mounted": Workload(
        500,
        made("Mount", "/w/{n}", ensure="mounted", **MOUNT),
        before="each '&' | xargs mkdir",
        rewrites="/etc/fstab",
    ),
    "notify": Workload(50_000, made("Notify", "n{n}"), mixed=False),
    "package": Workload(
        300, made("Package", "p{n}", provider="dpkg", source="/w/{n}.deb"), before=DEBS
    ),
    "resources": Workload(
        2000,
        None,
        (resource("Resources", "host", purge=True),),
        "each '10.0.0.1 h&.lab.test' >>/etc/hosts",
        "/etc/hosts",
        mixed=False,
    ),
    "service": Workload(1000, made("Service", "s{n}", ensure="running", **SERVICE)),
    "ssh_authorized_key": Workload(
        2000,
        made("Ssh_authorized_key", "k{n}", user="root", target="/w/keys", **KEY),
        rewrites="/w/keys",
    ),
    "ssh_authorized_key-users": Workload(
        1000, made("Ssh_authorized_key", "k{n}", user="u{n}", **KEY), before=HOMES
    ),
    "sshkey": Workload(2000, made("Sshkey", "h{n}", target="/w/keys", **KEY), rewrites="/w/keys"),
    "sshkey-targets": Workload(1000, made("Sshkey", "h{n}", target="/w/{n}", **KEY)),
    "tidy": Workload(
        20_000,
        None,
        (resource("Tidy", "/w", recurse=True, matches="f*"),),
        "each 'f&' | xargs touch",
        mixed=False,
    ),
    "user": Workload(1000, made("User", "u{n}", ensure="present", groups="users", password="!x")),
    "vcsrepo": Workload(
        200,
        made("Vcsrepo", "/w/{n}", ensure="present", provider="git", source="/w/origin"),
        before=GIT,
    ),
    "yumrepo": Workload(1000, made("Yumrepo", "r{n}", **REPO), before=YUM),
    "yumrepo-target": Workload(
        2000,
        made("Yumrepo", "r{n}", target="all", **REPO),
        before=YUM,
        rewrites="/etc/yum.repos.d/all.repo",
    ),
}
