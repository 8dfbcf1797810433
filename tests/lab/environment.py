"""Publishes a manifest and its modules as a Puppet environment of their own."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path

import debian
import server
from case import Case
from release import Release
from system import LabError, locked, write

FORGE = Path("usr/share/puppet/modules")


def own_module(release: Release, name: str, near: Path | None) -> Path | None:
    """A module that is not Debian's: a fixture, or one in `modules/` beside a case's folder."""
    homes = [
        release.shared / "modules",
        Path(__file__).with_name("modules"),
        *([near / "modules"] if near else []),
    ]
    return next((home / name for home in homes if (home / name).is_dir()), None)


def content_digest(folder: Path) -> str:
    files = [
        (str(path.relative_to(folder)), path.read_bytes())
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    ]
    return hashlib.sha256(repr(files).encode()).hexdigest()[:12]


def forge_module(release: Release, name: str) -> Path:
    if (
        not (release.root / FORGE / name).is_symlink()
        and not (release.root / FORGE / name).exists()
    ):
        raise LabError(
            f"there is no module {name}: add it to the fixtures, or name Debian's with `#: debian`"
        )
    return "/" / FORGE / name


def patch(release: Release, modules: Path, line: str) -> None:
    """Puts a copy in place of the link to one of Debian's modules, with one text replaced."""
    name, _, change = line.partition(" ")
    old, _, new = change.partition(" => ")
    module = modules / Path(name).parts[0]
    if module.is_symlink():
        source = module
        while source.is_symlink():
            target = source.readlink()
            source = (
                release.root / target.relative_to("/")
                if target.is_absolute()
                else source.parent / target
            )
        module.unlink()
        shutil.copytree(source, module, symlinks=True)
    text = (modules / name).read_text()
    if old not in text:
        raise LabError(f"{name} does not have `{old}`")
    (modules / name).write_text(text.replace(old, new, 1))


def publish(
    release: Release,
    manifest: str,
    modules: Sequence[str],
    unpacked: Sequence[str] = (),
    near: Path | None = None,
    patches: Sequence[str] = (),
) -> str:
    """Returns its name, which follows from its content: the server keeps what it has read."""
    copied = {name: path for name in modules if (path := own_module(release, name, near))}
    linked = [forge_module(release, name) for name in modules if name not in copied]
    linked += [debian.unpack_module(release, name) for name in unpacked]
    content = [manifest, linked, [(name, content_digest(path)) for name, path in copied.items()]]
    content += patches
    name = "e" + hashlib.sha256(repr(content).encode()).hexdigest()[:12]
    folder = server.home(release) / "code/environments" / name
    with locked(release.state / "environments.lock"):
        if not (folder / "manifests/site.pp").exists():
            shutil.rmtree(folder, ignore_errors=True)
            (folder / "modules").mkdir(parents=True)
            for module, path in copied.items():
                shutil.copytree(path, folder / "modules" / module, symlinks=True)
            for path in linked:
                (folder / "modules" / path.name).symlink_to(path)
            for line in patches:
                patch(release, folder / "modules", line)
            write(folder / "manifests/site.pp", manifest)
    return name


def prepare(release: Release, case: Case) -> str:
    """Download a case's packages and publish its manifest."""
    for names in case.packages(release.puppet):
        debian.download(release, names)
    return publish(
        release,
        case.manifest,
        case.words("modules"),
        case.words("debian"),
        case.path.parent.parent,
        case.values("patch"),
    )
