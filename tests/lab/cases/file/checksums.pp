#: modules fixtures
#: before cd /w; mkdir -p src/sub; seq 400 >src/long; echo b >src/sub/b; ln -s long src/link; chown -R daemon:adm src/sub; chmod 604 src/sub/b; chmod 710 src/sub
#: before touch -d '1 hour ago' src/long; seq 300 >lite; echo newer >newer; echo older >older; touch -d '2 hours ago' older; echo stale >pinned; echo b >exists
#: between cd /w; for f in sum-* pinned; do echo drift >$f; done; chmod 666 use/sub/b creating/sub/b; touch use/stray
#: inspect cat /w/bucket/*/*/*/*/*/*/*/*/*/paths
$m = 'puppet:///modules/fixtures'
['sha224', 'sha384', 'sha512', 'sha1', 'md5lite', 'sha1lite'].each |$sum| {
  file { "/w/sum-${sum}": source => "${m}/motd", checksum => $sum }
  file { "/w/sum-inline-${sum}": content => "inline\n", checksum => $sum }
}
file { '/w/lite': source => '/w/src/long', checksum => sha256lite }
file { ['/w/newer', '/w/older']: source => '/w/src/long', checksum => mtime, show_diff => false }
filebucket { 'own': path => '/w/bucket' }
file { '/w/pinned': ensure => file, source => "${m}/motd", checksum_value => sha256("served by the lab\n"), backup => 'own' }
file { '/w/restored': content => "{sha256}${sha256("stale\n")}", backup => 'own' }
file { '/w/use': source => '/w/src/', recurse => true, purge => true, source_permissions => use }
file { '/w/creating': source => 'file:///w/src', recurse => true, source_permissions => use_when_creating, links => follow }
file { '/w/exists': source => '/w/src/sub/b', source_permissions => use_when_creating }
file { '/w/link': source => '/w/src/link' }
file { '/w/shallow': source => ["${m}/missing", "${m}/tree"], recurse => true, recurselimit => 1, links => follow }
file { '/w/single': source => "${m}/motd", recurse => true }
file { '/w/bare': ensure => file, source => "${m}/tree" }
file { '/w/secret': source => Sensitive("${m}/motd") }
