# The steps in poppet-migrating(7) take the Ruby agent off a node and keep its certificate, which purging alone deletes.
#: modules sitefacts
#: manifest file { '/w/a': content => $facts['role'] }
export DEBIAN_FRONTEND=noninteractive
apt() { apt-get -y "$@" >/tmp/apt 2>&1 || fail "apt-get $*: $(tail -3 /tmp/apt)"; }
mv /usr/local/bin/puppet /usr/local/bin/poppet; ln -s poppet /usr/local/bin/puppet
run 2
identity() { puppet agent --fingerprint; puppet config print --section agent ssldir server environment follow_puppet; }
identity >/tmp/before

puppet config set --section main follow_puppet "$(puppet config print --section agent follow_puppet)"
tar -C / -cpf /root/puppet-files.tar etc/puppet var/lib/puppet var/cache/puppet
apt remove puppet-agent; apt autoremove
[[ ! -e /usr/bin/puppet ]] && identity | cmp -s /tmp/before - || fail "removing it did not leave the node as it was"
apt purge puppet-agent
[[ ! -e $ssl && ! -e /etc/puppet && ! -e $cache ]] || fail "purging no longer deletes what the manual says"
[[ $(puppet config print ssldir) == /etc/puppetlabs/puppet/ssl ]] || fail "the manual is wrong about a node with no /etc/puppet"
tar -C / -xpf /root/puppet-files.tar
# With the setting, the node needs no record of what it follows.
rm $cache/state/followed_puppet || fail "the state was not put back"
identity | diff /tmp/before - >>/tmp/log || fail "the node is not what it was"
rm /w/a; run 2
[[ $(cat /w/a) == web ]] && ! logged 'certificate request' || fail "the node did not carry on with its certificate"

ln -sf poppet /usr/local/bin/facter
[[ $(facter kernel) == Linux && $(puppet --version) == 8.10.0 ]] || fail "the links do not answer as the Ruby commands"
