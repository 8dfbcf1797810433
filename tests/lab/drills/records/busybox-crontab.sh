# Jobs are created and purged with BusyBox's crontab, which has its own words for a missing one.
#: modules cron_core
#: packages busybox-static
#: manifest resources { 'cron': purge => true }
#: manifest cron { 'own': command => '/bin/own', minute => 5 }
#: manifest cron { 'theirs': command => '/bin/theirs', hour => 3, user => 'daemon' }
dpkg -x "$state"/archives/busybox-static_*.deb /w/box || fail "busybox-static was not downloaded"
ln -s "$(find /w/box -type f -name busybox -perm -100)" /usr/local/bin/crontab
echo '1 1 * * * /bin/stray' | crontab -u bin -
[[ $(crontab -u bin -l) == */bin/stray ]] || fail "there is no stray job to purge"
run 2
[[ $(crontab -l) == $'# Puppet Name: own\n5 * * * * /bin/own' ]] || fail "root's crontab is wrong"
[[ $(crontab -u daemon -l) == $'# Puppet Name: theirs\n* 3 * * * /bin/theirs' ]] || fail "daemon's crontab is wrong"
[[ -z $(crontab -u bin -l) ]] || fail "a stray job was left"
run 0
