"""First runs, whose time is mostly the system's tools': many packages, and a host from nothing."""

import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import debian
import environment
import server
from agent import Agent, ruby
from host import Host, Kind

RUN = "puppet agent --onetime --no-daemonize --detailed-exitcodes --logdest console"
RUNS = 3
SAMPLE_SECONDS = 0.001

SMALL_PACKAGES = [f"small{n}" for n in range(50)]
SMALL_REPOSITORY = f"""set -e; mkdir /tmp/repo; cd /tmp/repo
for name in {" ".join(SMALL_PACKAGES)}; do
  mkdir -p /tmp/$name/DEBIAN /tmp/$name/usr/share/$name; echo $name >/tmp/$name/usr/share/$name/a
  printf 'Package: %s\\nVersion: 1\\nArchitecture: all\\nMaintainer: lab\\nDescription: d\\n' \
    $name >/tmp/$name/DEBIAN/control
  dpkg-deb -b /tmp/$name .
done
dpkg-scanpackages . >Packages
echo 'deb [trusted=yes] file:/tmp/repo ./' >/tmp/repo.list
cp /tmp/repo.list /etc/apt/sources.list.d
apt-get update -o Dir::Etc::sourcelist=/tmp/repo.list -o Dir::Etc::sourceparts=- --no-list-cleanup
apt-cache gencaches"""
BATCH_BAR = 2

HOST_PACKAGES = ("nginx-light", "memcached", "rsync", "jq", "tree", "lsof", "logrotate", "sudo")
NEW_HOST = """
package { %s: ensure => installed }
10.each |$n| {
  group { "u${n}": ensure => present }
  user { "u${n}": ensure => present, gid => "u${n}", managehome => true, shell => '/bin/bash' }
  ssh_authorized_key { "u${n}": user => "u${n}", type => 'ssh-ed25519', key => "AAAA${n}" }
}
file { '/w/site': source => 'puppet:///modules/fixtures/many', recurse => true, owner => 'u0' }
30.each |$n| { file { "/w/s${n}": source => "puppet:///modules/fixtures/many/${n}" } }
50.each |$n| { file { "/w/f${n}": content => "line ${n}\\n", owner => "u${$n %% 10}" } }
file { '/etc/nginx/conf.d/site.conf': content => "server { listen 81; root /w/site; }\\n" }
~> service { 'nginx': ensure => running, enable => true }
file_line { 'memory': path => '/etc/memcached.conf', line => '-m 32', match => '^-m ' }
~> service { 'memcached': ensure => running, enable => true }
file { '/etc/systemd/system/app.service':
  content => "[Service]\\nExecStart=/bin/sleep 1d\\n[Install]\\nWantedBy=multi-user.target\\n" }
~> service { 'app': ensure => running, enable => true }
""" % list(HOST_PACKAGES)
SHARE_BAR = 10


@dataclass
class Times:
    """In seconds."""

    whole: float
    tools: float
    server: float

    @property
    def own(self) -> float:
        return self.whole - self.tools - self.server


def has_tool_at_work(pid: int, agent: str | None = None) -> bool:
    """Whether another program than the agent runs below it. One that awaits reaping does not."""
    try:
        program = os.readlink(f"/proc/{pid}/exe")
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return False
    if agent is None and Path(program).name in ("puppet", "poppet"):
        agent = program
    if agent not in (None, program):
        return True
    return any(has_tool_at_work(int(child), agent) for child in children)


def timed(host: Host, command: str, code: int, samples: bool = False) -> Times:
    """The server's time is what it logged, so no other host may be using it."""
    requests = server.home(host.release) / "access.log"
    earlier = requests.stat().st_size
    with tempfile.TemporaryFile() as output:
        started = last = time.perf_counter()
        process = subprocess.Popen(host.command(*command.split()), stdout=output, stderr=output)
        tools = 0.0
        while samples and process.poll() is None:
            time.sleep(SAMPLE_SECONDS)
            is_at_work, now = has_tool_at_work(process.pid), time.perf_counter()
            tools += now - last if is_at_work else 0
            last = now
        process.wait()
        whole = time.perf_counter() - started
        if process.returncode != code:
            output.seek(0)
            printed = output.read().decode(errors="replace")[-2000:]
            raise SystemExit(f"lab: `{command}` ended with {process.returncode}:\n{printed}")
    lines = requests.read_bytes()[earlier:].splitlines()
    return Times(whole, tools, sum(int(line.split()[-1]) for line in lines) / 1000)


def packages(agent: Agent) -> list[str]:
    """Returns the bars that are missed, as `new_host` does."""
    name = environment.publish(agent.release, f"package {{ {SMALL_PACKAGES}: }}", [])
    run = f"{RUN} --environment {name}"

    def install(label: str, by: Agent, command: str, code: int, runs: int) -> float:
        seconds = []
        for _ in range(runs):
            with Host(by, Kind(beside_server=True)) as host:
                host.must(SMALL_REPOSITORY)
                seconds.append(timed(host, command, code).whole)
                host.must(f"cd /usr/share; cat {'/a '.join(SMALL_PACKAGES)}/a")
        print(f"  {label:<10} wall {statistics.median(seconds):8.3f} s", flush=True)
        return statistics.median(seconds)

    install("ruby", ruby(agent.release), run, 2, 1)
    install("singly", agent, run, 2, 1)
    ours = install("together", agent, f"{run} --batch_packages", 2, RUNS)
    floor = install("apt-get", agent, f"apt-get -qy install {' '.join(SMALL_PACKAGES)}", 0, RUNS)
    print(f"  wall vs apt-get: {ours / floor:.2f}x as much (at most {BATCH_BAR}x)")
    return [f"packages {ours / floor:.2f}x>{BATCH_BAR}x"] if ours / floor > BATCH_BAR else []


def new_host(agent: Agent) -> list[str]:
    debian.download(agent.release, HOST_PACKAGES)
    name = environment.publish(agent.release, NEW_HOST, ["stdlib", "sshkeys_core", "fixtures"])
    run = f"{RUN} --environment {name}"

    def build(by: Agent, command: str) -> Times:
        with Host(by, Kind(systemd=True)) as host:
            times = timed(host, command, 2, samples=not by.is_ruby)
            host.must("curl -sf localhost:81/7 && systemctl is-active app && id u9")
            return times

    print(f"  {'ruby':<10} wall {build(ruby(agent.release), run).whole:8.3f} s", flush=True)
    short = []
    for label, flag in (("singly", ""), ("together", " --batch_packages")):
        builds = sorted((build(agent, run + flag) for _ in range(RUNS)), key=lambda it: it.own)
        times = builds[RUNS // 2]
        share = 100 * times.own / times.whole
        print(
            f"  {label:<10} wall {times.whole:8.3f} s   tools {times.tools:.3f} s"
            f"   server {times.server:.3f} s   own {times.own:.3f} s:"
            f" {share:.1f}% (under {SHARE_BAR}%)",
            flush=True,
        )
        if share >= SHARE_BAR:
            short.append(f"new-host {label} {share:.1f}%>{SHARE_BAR}%")
    return short


WORKLOADS = {"packages": packages, "new-host": new_host}
