# frozen_string_literal: true

Facter.add(:release_file) { setcode { File.read('/etc/debian_version').strip } }
