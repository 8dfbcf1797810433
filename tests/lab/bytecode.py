"""Ruby's own bytecode for Puppet and Facter, which spares a parity run a quarter of its time.

The code is the same, and only its parsing is saved. `lab bench` does not use it.
"""

from pathlib import Path

import debian
from release import INSIDE, Release
from system import locked, sh, write

HOME = INSIDE / "bytecode"
COMPILE = f"""Dir["/usr/{{lib/ruby,share/rubygems-integration}}/**/*.rb"].each do |path|
  code = RubyVM::InstructionSequence.compile_file(path).to_binary
  File.binwrite("{HOME}/" + path.tr("/", "%"), code)
rescue SyntaxError, SystemCallError
  next # a template, or a link that leads nowhere
end"""
LOAD = f"""class RubyVM::InstructionSequence
  def self.load_iseq(path)
    compiled = "{HOME}/" + path.tr("/", "%")
    load_from_binary(File.binread(compiled)) if File.exist?(compiled)
  end
end
"""


def build(release: Release) -> None:
    loader = release.shared / HOME.name / "load.rb"
    with locked(release.state / "bytecode.lock"):
        if not loader.exists():
            loader.parent.mkdir(exist_ok=True)
            sh(*debian.inside(release, "ruby", "-e", COMPILE))
            write(loader, LOAD)


def use(root: Path) -> None:
    command = root / "usr/local/bin/puppet"
    _, script = command.read_text().split("\n", 1)
    command.write_text(f"#!/usr/bin/ruby -r{HOME}/load.rb\n{script}")
