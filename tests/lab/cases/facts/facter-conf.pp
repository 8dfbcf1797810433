# What the agent takes from facter.conf, for its own facts and for Ruby's. The no-* options are for the command alone.
#: args --include_legacy_facts
#: before mkdir -p /w/first /w/second /w/ruby /etc/facter/facts.d; echo usual=1 >/etc/facter/facts.d/usual.txt
#: before printf 'twice=first\nhidden=1\nsite.rack=7\n' >/w/first/a.txt; echo twice=second >/w/second/a.txt
#: before echo '{"gaps": [null, {"a": null}]}' >/w/second/b.json
#: before printf '#!/bin/sh\ntouch /w/ran\n' >/w/first/slow.sh; chmod +x /w/first/slow.sh
#: before echo "Facter.add(:secret) { setcode { File.write('/w/resolved', '') } }" >/w/ruby/a.rb
#: before echo "Facter.add(:seen) { setcode { %w[kernel os.release os.name hostname hidden twice].map { |it| Facter.value(it).inspect }.join(' ') } }" >/w/ruby/b.rb
#: before echo 'facts.blocklist: [EC2, az_metadata, gce, cloud, augeas, mine, kernel, os.release, hostname, os.distro.release.major, slow.sh, "mtu_.*"]' >/etc/facter/facter.conf
#: before echo 'fact-groups { mine: [hidden, secret, networking.interfaces] }' >>/etc/facter/facter.conf
#: before echo 'global { external-dir: [/w/first, /w/second], custom-dir: [/w/ruby], no-external-facts: true, no-custom-facts: true, force-dot-resolution: true }' >>/etc/facter/facter.conf
#: between sed -i 's/os.release, hostname/legacy/' /etc/facter/facter.conf
$names = [
  'kernel', 'kernelrelease', 'os.release.major', 'operatingsystemrelease', 'os.distro.release.major', 'lsbdistrelease', 'osfamily',
  'hostname', 'networking.hostname', 'networking.interfaces', 'ipaddress_lo', 'mtu_lo', 'augeas', 'augeasversion',
  'usual', 'twice', 'gaps', 'hidden', 'site.rack', 'secret', 'seen', 'ruby.sitedir', 'rubyversion', 'implementation',
]
notify { 'facts': message => $names.map |$name| { "${name}=${facts.get($name)}" }.join("\n") }
