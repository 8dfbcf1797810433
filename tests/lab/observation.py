"""Runs an agent twice on a case, and notes what it did in a form that any machine repeats."""

import fnmatch
import hashlib
import json
import os
import re
import stat
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bytecode
import environment
from agent import Agent
from case import WHOLE_RUN, Case
from host import FQDN, Host, kind_for
from release import INSIDE

Seen = dict[str, Any]

REPORT_KEYS = """
status noop noop_pending corrective_change cached_catalog_status transaction_completed
""".split()
FLAGS = "changed failed skipped out_of_sync failed_to_restart corrective_change".split()
IGNORED_PATHS = """
/var/cache/* /var/log/* /var/lib/puppet* /var/lib/apt/* /var/lib/dpkg/* /var/lib/systemd/*
/var/lib/ucf/* /var/lib/private /var/tmp/* /tmp/* /root/* /etc/*- /etc/.pwd.lock /etc/.updated
/var/.updated /etc/machine-id /etc/ld.so.cache /etc/puppet/* /usr/local/bin/puppet /usr/share/doc/*
/usr/share/man/* *.pyc
""".split()

PRELUDE = f"""set -eo pipefail
lab_repo() {{
  rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*
  echo 'deb [trusted=yes] file:{INSIDE}/repo ./' >/etc/apt/sources.list
  apt-get -qq update
}}
debs={INSIDE}/repo
"""


@dataclass
class Run:
    seen: Seen
    # Why each resource failed, or the whole run. The wording is each agent's own, so these are
    # held to what the case declares, and not to each other.
    reasons: dict[str, str]
    printed: str = field(default="", compare=False)


def script(case: Case, key: str) -> str:
    return PRELUDE + "\n".join(case.values(key))


def observe(case: Case, agent: Agent) -> list[Run]:
    name = environment.prepare(agent.release, case)
    if agent.is_ruby:
        bytecode.build(agent.release)
    with Host(agent, kind_for(case)) as host:
        if agent.is_ruby:
            bytecode.use(host.root)
        observer = Observer(case, host, name)
        return [observer.run(staging) for staging in ("before", "between")]


class Observer:
    def __init__(self, case: Case, host: Host, environment_name: str) -> None:
        self.case, self.host, self.environment = case, host, environment_name
        # Facter spends a fifth of a run on this one fact, which only the Ruby agent has.
        host.must("""sed -i 's/"EC2"/&, "augeas"/' /etc/facter/facter.conf""")
        if case.has("no_ruby") and not host.agent.is_ruby:
            # With no Ruby agent to follow, it would behave as Puppet 7 beside Puppet 8.
            host.must(f"echo follow_puppet = {host.release.puppet} >>/etc/puppet/puppet.conf")
        self.furnished = {path: self.describe(host.upper, path) for path in host.furnishings}

    def run(self, staging: str) -> Run:
        case, host = self.case, self.host
        staged = host.shell(script(case, staging))
        host.report.unlink(missing_ok=True)
        done = host.shell(
            f"puppet agent --test --environment {self.environment} {' '.join(case.words('args'))}",
            seconds=600,
        )
        printed = self.anonymous(done.stdout)
        sent = self.anonymous(host.report.read_text()) if host.report.exists() else ""
        seen: Seen = {
            "staging exit code": staged.returncode,
            "exit code": done.returncode,
            "report": bool(sent),
        }
        reasons = {}
        if sent:
            report = json.loads(sent)
            seen |= {
                key: value
                for key, value in reported(report).items()
                if not matches(key, case.words("ignore"))
            }
            reasons = failures(report)
        if done.returncode == 1:
            reasons[WHOLE_RUN] = wording(re.findall(r"^Error: (.*)", printed, re.M))
        seen |= self.files()
        if case.has("inspect"):
            inspected = host.shell(script(case, "inspect"))
            seen |= {
                "inspection": self.anonymous(inspected.stdout),
                "inspection exit code": inspected.returncode,
            }
        seen |= {f"leaks {secret}": secret in done.stdout + sent for secret in case.words("secret")}
        return Run(seen, reasons, staged.stdout + done.stdout)

    def anonymous(self, text: str) -> str:
        text = text.replace(self.host.certname, FQDN).replace(self.environment, "ENVIRONMENT")
        return text.replace(os.uname().release, "KERNEL")

    def files(self) -> Seen:
        """Every path that is not as it was when the host booted."""
        ignored = IGNORED_PATHS + self.case.words("ignore")
        seen: Seen = {}
        for path in sorted({*self.host.written(), *self.furnished}):
            if not matches(path, ignored):
                now = self.describe(self.host.upper, path)
                if now != (self.furnished.get(path) or self.describe(self.host.release.root, path)):
                    seen[path] = now
        return seen

    def describe(self, root: Path, path: str) -> str:
        place = Path(f"{root}{path}")
        try:
            info = place.lstat()
        except (FileNotFoundError, NotADirectoryError):
            return "absent"
        if stat.S_ISCHR(info.st_mode) and info.st_rdev == 0:  # how an overlay records a deletion
            return "absent"
        head = f"{stat.filemode(info.st_mode)} {info.st_uid}:{info.st_gid}"
        if stat.S_ISLNK(info.st_mode):
            return f"{head} -> {os.readlink(place)}"
        if not stat.S_ISREG(info.st_mode):
            return head
        text = self.anonymous(
            re.sub(rb"(?m)^# HEADER.*\n", b"", place.read_bytes()).decode("latin-1")
        )
        content = (undated(text) if path == "/etc/shadow" else text).encode("latin-1")
        return (
            f"{head} {content!r}"
            if len(content) < 400
            else f"{head} sha256 {hashlib.sha256(content).hexdigest()[:16]}"
        )


def undated(shadow: str) -> str:
    """A password's day of change is today, or yesterday for a case that began before midnight."""
    today = int(time.time() // 86400)
    return re.sub(rf"(?m)^([^:]*:[^:]*):({today}|{today - 1}):", r"\1:TODAY:", shadow)


def managed(report: Seen) -> Seen:
    return {
        ref: status
        for ref, status in report["resource_statuses"].items()
        if not ref.startswith(("Schedule[", "Filebucket["))
    }


def reported(report: Seen) -> Seen:
    """The report as the server read it. The wording of failures, warnings and info is free."""
    seen: Seen = {f"report {key}": report.get(key) for key in REPORT_KEYS}
    statuses = managed(report)
    for ref, status in sorted(statuses.items()):
        seen[ref] = [flag for flag in FLAGS if status.get(flag)]
        seen[f"{ref} path"] = status["containment_path"]
        if status["events"]:
            seen[f"{ref} events"] = [
                [event["status"]]
                if event["status"] == "failure"
                else [event["status"], event["property"], steady(event["message"])]
                for event in status["events"]
            ]
    for log in report["logs"]:
        about = re.search(r"([A-Z][\w:]*\[[^\[\]]*\])(/\w+)?$", log["source"])
        if log["level"] == "notice" and about and about[1] in statuses and log["message"].strip():
            seen.setdefault(f"notices from {log['source']}", []).append(steady(log["message"]))
    return seen


def failures(report: Seen) -> dict[str, str]:
    reasons = {}
    for ref, status in sorted(managed(report).items()):
        if status["failed"] or status["failed_to_restart"]:
            events = [
                event["message"] for event in status["events"] if event["status"] == "failure"
            ]
            errors = [
                log["message"]
                for log in report["logs"]
                if log["level"] == "err" and ref in log["source"]
            ]
            reasons[ref] = wording(events or errors)
    return reasons


def wording(messages: list[str]) -> str:
    """Without line numbers and temporary names, which would change a recording for no reason."""
    text = "; ".join(dict.fromkeys(" ".join(steady(message).split()) for message in messages))
    return re.sub(r"\d{8}-\d+-\w+", "TEMPORARY", re.sub(r" \(file: [^)]*\)", "", text))[:600]


def steady(message: str) -> str:
    """Drop what differs between two runs of one agent: times, and the names in a diff's header."""
    message = re.sub(r"^(---|\+\+\+|Binary files) .*\n", "", message, flags=re.M)
    return re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)? (\+\d{4}|UTC)", "TIME", message)


def matches(text: str, patterns: list[str]) -> bool:
    return any(fnmatch.fnmatchcase(text, pattern) for pattern in patterns)
