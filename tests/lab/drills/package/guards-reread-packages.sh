# In a run that changes nothing, the list of packages is not read afresh after every guard.
#: packages strace
#: modules stdlib
#: manifest ['bash', 'dash', 'dpkg', 'grep', 'gzip', 'sed', 'tar', 'coreutils', 'findutils', 'login'].each |$name| {
#: manifest   package { $name: ensure => installed } exec { $name: command => '/bin/false', unless => '/bin/true' } }
install_packages strace
run 0
strace -f -o /tmp/trace -e trace=open,openat,execve puppet agent --test --use_cached_catalog >>/tmp/log 2>&1 ||
  fail "the traced run failed"
reads=$(grep -c '"/var/lib/dpkg/status"' /tmp/trace)
((0 < reads && reads < 4)) || fail "for 10 packages, dpkg's status was read $reads times"
