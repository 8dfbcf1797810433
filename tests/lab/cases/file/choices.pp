#: before mkdir /w/dir; ln -s /b /w/second; ln -s /c /w/neither; ln -s /b /w/short
# Of several values any will do, and a change is to the first.
file { '/w/dir': ensure => [link, directory] }
file { '/w/new': ensure => [directory, link] }
file { ['/w/second', '/w/neither', '/w/missing']: ensure => link, target => ['/a', '/b'] }
notify { 'false': message => false }
notify { 'empty': message => [] }
