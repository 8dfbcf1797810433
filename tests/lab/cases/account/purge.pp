#: before for u in edge:61000 stray:61001 spared:61002 also:61003 managed:61004; do useradd -u ${u#*:} ${u%:*}; done
resources { 'user': purge => true, unless_system_user => 61000, unless_uid => [61002, ['61003']], notify => Exec['after'] }
resources { 'group': purge => false }
user { 'by another title': name => 'managed', ensure => present }
exec { 'after': command => '/bin/true', refreshonly => true }
