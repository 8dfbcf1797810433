# Content, a source and a backup all go by SHA-224.
#: args --digest_algorithm sha224
#: before echo old >/w/a; echo source >/tmp/source
#: inspect find /var/cache/puppet/clientbucket -name contents
file { '/w/a': content => 'new', backup => puppet }
file { '/w/b': source => '/tmp/source' }
