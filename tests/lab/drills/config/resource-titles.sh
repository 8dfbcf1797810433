# `resource TYPE` gives the titles that the Ruby agent gives, in its order, or refuses as it does.
# Of ssh_authorized_key Ruby lists nothing, having no file to start from, so it is left out.
#: manifest notify { 'unused': }
#: packages cron
install_packages cron
useradd -m alice
key='ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA'
mkdir -p /etc/ssh; echo "web,web.lab.test $key" >/etc/ssh/ssh_known_hosts
printf 'webmaster: alice\nabuse: root\n' >/etc/aliases
printf '# Puppet Name: nightly\n0 3 * * * /bin/true\n' | crontab -u alice -
mkdir /w/m; mount -t tmpfs tmpfs /w/m; echo 'tmpfs /w/n tmpfs noauto 0 0' >/etc/fstab

titles() { "$1" resource "$2" --modulepath /usr/share/puppet/modules >"/tmp/$3.all" 2>>/tmp/log
  echo "exit code $?" >"/tmp/$3"; sed -n "s/^$2 { //p" "/tmp/$3.all" >>"/tmp/$3"; }
listed='cron group host mailalias mount package service sshkey user'
for type in $listed exec schedule tidy notify; do
  titles /usr/bin/puppet $type ruby; titles puppet $type ours
  diff /tmp/ruby /tmp/ours >/tmp/diff || (fail "$type differs: $(head /tmp/diff)")
  [[ " $listed " != *" $type "* || $(wc -l </tmp/ruby) -gt 1 ]] || (fail "Ruby lists no $type")
done
usermod -p hashed alice; puppet resource user alice >/tmp/log
logged "provider *=> 'useradd'" && logged "password *=> 'hashed'" || fail "the provider or the hash is not shown"
