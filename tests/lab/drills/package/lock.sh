# Another process's hold on dpkg's lock is waited for, but not for ever, and not by an agent told to stop.
#: manifest package { 'lab-other': }
#: manifest package { 'lab-mta': provider => dpkg, source => '/tmp/mta.deb', mark => hold }
rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*
echo "deb [trusted=yes] file:$state/repo ./" >/etc/apt/sources.list
apt-get -qq update
cp "$state/repo/lab-mta_1.0_all.deb" /tmp/mta.deb
/usr/bin/python3 -c "import fcntl, time
f = open('/var/lib/dpkg/lock-frontend', 'w'); fcntl.lockf(f, fcntl.LOCK_EX); open('/tmp/held', 'w'); time.sleep(9999)" &
holder=$!
await 20 test -e /tmp/held || fail "the lock was not taken"

run 4 --package_lock_timeout 2
reported "sum('package_lock_timeout' in log['message'] for log in r['logs']) == 2" || fail "apt and dpkg did not both name the setting"

: >/tmp/log
start --test
await 60 logged 'Waiting up to' || fail "it did not wait"
kill $agent
await 10 gone $agent && ! gone $holder || fail "TERM did not end the wait"

: >/tmp/log
start --test
await 60 logged 'Waiting up to' || fail "it did not wait"
kill $holder
code=0; wait $agent || code=$?
[[ $code == 2 ]] || fail "it did not go on once the lock was free"
[[ $(dpkg-query -W -f '${db:Status-Abbrev}' lab-mta lab-other) == 'hi ii ' ]] || fail "the packages are not installed"
