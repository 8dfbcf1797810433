# The facts that tell a module which agent to manage are the Ruby agent's, for as long as the host has what they describe.
#: packages augeas-tools
#: manifest file { '/w/out': content => "${facts['implementation']}/${facts['aio_agent_version']}/${facts.dig('ruby', 'version')}/${facts.dig('augeas', 'version')}" }
sends() { run 2; [[ $(cat /w/out) == "$1" ]] || fail "$2, the facts were $(cat /w/out) and not $1"; }
ruby=$(ruby -e 'print RUBY_VERSION') augeas=$(/usr/bin/facter augeas.version)
[[ $augeas == 1.* ]] || fail "Facter has no augeas"
sends "//$ruby/$augeas" "beside Puppet"

mkdir -p /opt/puppetlabs/puppet; echo 8.23.1.4.gabc >/opt/puppetlabs/puppet/VERSION
sed -i "/PUPPETVERSION =/a IMPLEMENTATION = 'openvox'" /usr/lib/ruby/vendor_ruby/puppet/version.rb
sends "openvox/$(/usr/bin/facter aio_agent_version)/$ruby/$augeas" "beside OpenVox"
FACTER_implementation=chosen sends "chosen/8.23.1.4/$ruby/$augeas" "with an external fact"

cp $cache/state/ruby_facts.json /tmp/record
echo '{"version":2,"environment":"","files":null,"missing":{"files":[],"reason":""}}' >$cache/state/ruby_facts.json
sends "poppet/8.23.1.4/$ruby/$augeas" "after an earlier poppet"
run 0
cp /tmp/record $cache/state/ruby_facts.json

rm -r /usr/bin/ruby* /opt/puppetlabs
sends "poppet///" "with no Ruby"
install_packages augeas-tools
[[ $(augparse --version 2>&1) == "augparse $augeas "* ]] || fail "augparse has another version"
printf '#!/bin/sh\ntouch /w/started\n' >/usr/bin/augparse
sends "poppet///$augeas" "with augeas-tools"
[[ ! -e /w/started ]] || fail "augparse was started"
