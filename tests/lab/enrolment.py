"""Gives a host a certificate in its own name, from the real CA."""

import shutil
from pathlib import Path

import server
from release import Release
from system import sh

# Keys take seconds to make, so all hosts share the one that the Ruby agent made.
REQUEST = f"""cd {server.HOME}/node-ssl; ca=https://localhost:{server.PORT}/puppet-ca/v1
ask() {{ curl -sSf --cacert certs/ca.pem -H Content-Type:text/plain -H Accept:text/plain "$@"; }}
openssl req -new -key private_keys/{server.FIRST_NODE}.pem -subj "/CN=$0" |
  ask -o /dev/null -T - "$ca/certificate_request/$0"
ask "$ca/certificate/$0"
"""


def enrol(release: Release, name: str, ssldir: Path) -> None:
    shutil.copytree(server.home(release) / "node-ssl", ssldir, dirs_exist_ok=True)
    for path in list(ssldir.rglob(f"{server.FIRST_NODE}.pem")):
        path.rename(path.with_name(f"{name}.pem"))
    (ssldir / "certs" / f"{name}.pem").write_text(
        sh(*server.beside(release, "sh", "-ec", REQUEST, name))
    )
