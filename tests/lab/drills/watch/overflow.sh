# A change whose event is lost to a full queue is repaired, and writes to a neighbour or to a managed log do not wake the daemon.
#: manifest file { '/w/a': content => 'right' } file { '/w/never': ensure => absent } file { '/w/log': ensure => file, mode => '0640' }
touch /w/neighbour
setting 'watch = true'; daemon; await 90 logged 'Watching [1-9]' || fail "no first run"
wakings() { awk '/^voluntary/ {print $2}' /proc/$agent/status; }; before=$(wakings)
for n in $(seq 40); do echo $n >>/w/neighbour; echo $n >>/w/log; sleep 0.05; done
# It may not have been quite asleep at first.
(($(wakings) < before + 5)) || fail "the daemon was woken"
kill -STOP $agent
/usr/bin/python3 -c "
import os
for n in range(int(open('/proc/sys/fs/inotify/max_queued_events').read()) // 2 + 9):
    os.rename('/w/neighbour', '/w/other'); os.rename('/w/other', '/w/neighbour')"
echo junk >/w/a; touch /w/never; kill -CONT $agent
await 30 grep -qx right /w/a && await 30 test ! -e /w/never || fail "a change was lost"
