#: before cd /w; mkdir -p all/a/b levels/one/two either; touch all/{.hidden,a/b/c} levels/{x1,y,one/x2,one/two/x3} one shown; ln -s /etc all/exit
#: before head -c 2000 /dev/zero >either/big; touch either/new; touch -a -d '3 hours ago' either/unread
tidy { 'all': path => '/w/all/', recurse => inf, rmdirs => true, notify => Exec['told'] }
tidy { '/w/levels': recurse => '2', matches => ['x[0-9]', 'z*'] }
tidy { '/w/either': recurse => true, age => '2hours', size => '1k' }
tidy { ['/w/one', '/w/missing']: age => '0' }
tidy { '/w/shown': noop => true }
exec { 'told': command => '/bin/touch /w/told', refreshonly => true }
