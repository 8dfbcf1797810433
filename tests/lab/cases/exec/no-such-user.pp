# A guard that cannot start counts as false, which is how a noop run gets past a user that a package would make.
#: fails Exec[touch /w/d] Invalid user: nobody-yet|'touch /w/d' returned 1
#: fails Exec[touch /w/e] Invalid group: nobody-yet|'touch /w/e' returned 1
Exec { path => ['/usr/bin', '/bin'] }
exec { 'touch /w/a': user => 'nobody-yet', onlyif => 'true' }
exec { 'touch /w/b': user => 'nobody-yet', unless => 'true', noop => true }
exec { 'touch /w/c': group => 'nobody-yet', unless => 'true', noop => true }
exec { 'touch /w/d': user => 'nobody-yet' }
exec { 'touch /w/e': group => 'nobody-yet' }
exec { 'env | grep -c DEBIAN_FRONTEND >/w/frontend': returns => [0, 1], creates => '/w/frontend' }
