#: modules stdlib archive fixtures
#: before mkdir -p /tmp/www/app/sub /w/{zip,xz,strip,own,custom,gz,again}; chown daemon /w/own; cd /tmp/www; echo hi >app/sub/f; ln -s /etc/hostname app/out; ln app/sub/f app/hard
#: before t='tar --sort=name --mtime=2020-01-01'; $t -cf a.tar app; $t -cJf a.tar.xz app; $t -cjf a.tar.bz2 app; $t -czf a.tgz app; zip -qry a.zip app; echo hi | gzip -n >f.gz; echo hi >hi; sha256sum hi >hi.sum
#: before echo stale | tee /w/replaced >/w/removed; cp a.tar /tmp/again.tar
#: before setsid -f /usr/bin/python3 -m http.server -b 127.0.0.1 18080 >/dev/null 2>&1; until curl -sf localhost:18080/hi; do sleep 0.1; done
#: between echo drift >/w/summed; rm -r /w/again/app
#: inspect find /tmp -maxdepth 1 -name '*.tar*' -o -name '*.zip' -o -name '*.tgz' | sort
#: fails Archive[/w/missing] returned error: 404
#: fails Archive[/w/wrong] 764efa883dda1e11db47671c4a3bbd9e
$www = 'http://127.0.0.1:18080'
archive { '/tmp/a.zip': source => "${www}/a.zip", extract => true, extract_path => '/w/zip', creates => '/w/zip/app', cleanup => false }
archive { '/tmp/a.tar.xz': source => 'file:///tmp/www/a.tar.xz', extract => true, extract_path => '/w/xz' }
archive { '/tmp/a.tar.bz2': source => '/tmp/www/a.tar.bz2', extract => true, extract_path => '/w/strip', extract_flags => { 'tar' => '--strip-components=1 -xjf' }, creates => '/w/strip/sub' }
archive { 'own': path => '/tmp/a.tgz', url => "${www}/a.tgz", extract => true, target => '/w/own', user => 'daemon', group => 'daemon', creates => '/w/own/app' }
archive { '/tmp/custom.tar': source => "${www}/a.tar", extract => true, extract_path => '/w/custom', extract_command => 'tar xf %s --exclude=out', creates => '/w/custom/app' }
archive { '/w/gz/f.gz': source => "${www}/f.gz", extract => true, extract_path => '/w/gz', creates => '/w/gz/f' }
archive { '/tmp/again.tar': extract => true, extract_path => '/w/again', creates => '/w/again/app' }
archive { '/w/summed': source => "${www}/hi", checksum_url => "${www}/hi.sum", checksum_type => 'sha256', username => 'me', password => 'pw', cookie => 'a=b' }
archive { '/w/replaced': source => "${www}/hi", checksum => md5("hi\n"), checksum_type => 'md5', download_options => ['--retry', '1'] }
archive { '/w/wrong': source => "${www}/hi", checksum => md5('other'), checksum_type => 'md5' }
archive { '/w/missing': source => "${www}/none" }
archive { '/w/deep/er/motd': source => 'puppet:///modules/fixtures/motd' }
archive { '/w/removed': ensure => absent }
archive { '/w/noop': source => "${www}/hi", noop => true }
