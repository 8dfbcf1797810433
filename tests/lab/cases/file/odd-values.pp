# Values that pass Ruby's validation abort no catalog, even where they make no sense.
#: no_ruby
#: before echo old >/w/kept
#: fails File[/w/true] TrueClass|must be a string
#: fails File[/w/number] Integer|must be a string
file { '/w/true': ensure => true }
file { '/w/number': ensure => link, target => 7 }
file { '/w/never': content => [] }
file { ['/w/empty', '/w/kept']: ensure => file, content => [] }
file { '/w/plain': ensure => file, target => false, mtime => [] }
