# Two runs that edit the same keys, repositories, fstab and puppet.conf keep each other's entries.
#: manifest notify { 'unused': }
useradd -m ann; mkdir -p /etc/yum.repos.d
settings=(server ca_server report_server environment certname tags http_proxy_user http_user_agent)
edits() { for n in {10..17}; do
  resource() { puppet resource --vardir /tmp/var-$run "$@" >>/tmp/log 2>&1 || fail "$* failed"; }
  resource ssh_authorized_key $run$n user=ann type=rsa key=AAAA
  resource yumrepo $run$n target=shared enabled=1
  resource mount /$run$n ensure=present device=tmpfs fstype=tmpfs
  puppet config set --config /w/puppet.conf --section ${run/left/agent} ${settings[n - 10]} $run$n >>/tmp/log 2>&1 || fail "config set failed"
done; }
run=left edits & run=main edits; wait
for file in /home/ann/.ssh/authorized_keys /etc/yum.repos.d/shared.repo /etc/fstab /w/puppet.conf; do
  [[ $(grep -cE '(left|main)[0-9]' $file) == 16 ]] || fail "$file has $(grep -cE '(left|main)[0-9]' $file) of 16 entries"
done
