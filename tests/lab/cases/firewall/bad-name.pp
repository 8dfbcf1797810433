# A name without a number refuses the whole catalog.
#: no_ruby
#: net_admin
#: modules stdlib firewall
#: aborts Parameter name failed on Firewall\[ssh\]
file { '/w/a': content => 'a' }
firewall { 'ssh': dport => 22 }
