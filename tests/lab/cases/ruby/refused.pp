# A value that a type rejects stops the run before any change, and so does a failed pre_run_check.
#: modules depot
#: before mkdir -p /etc/facter/facts.d; echo count=many >/etc/facter/facts.d/count.txt
#: between echo count=1 >/etc/facter/facts.d/count.txt
#: aborts many is no count
#: aborts depot lacks /w/permit
file { '/w/permit': ensure => file }
depot_item { 'a': ensure => present, count => $facts['count'], needs => '/w/permit' }
