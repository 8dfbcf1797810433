# A syslog daemon on a stream socket gets each entry, ended by a NUL. Once it stops reading, a run goes on without it and says so.
#: manifest exec { '/usr/bin/seq 20000': logoutput => true } -> file { '/w/after': content => 'a' }
/usr/bin/python3 -u -c "
import socket, time; s = socket.socket(socket.AF_UNIX); s.bind('/dev/log'); s.listen(); print('ready')
c = s.accept()[0]; print(c.recv(65536).replace(b'\0', b'|').decode()); time.sleep(999)" >/tmp/syslog &
sink=$!; trap 'kill $sink; rm -f /dev/log' EXIT
await 30 grep -q ready /tmp/syslog
timeout -k 2 90 puppet agent --onetime --no-daemonize >>/tmp/log 2>&1; code=$?
[[ -e /w/after ]] || fail "the run did not get past the stalled log"
[[ $code == 1 ]] && logged 'Could not write to syslog' || fail "the lost log went untold, with exit code $code"
grep -qE '^<29>[A-Z][a-z]{2} [ 0-9]{2} [0-9:]{8} puppet-agent\[[0-9]+\]: [^|]+\|' /tmp/syslog || fail "no entry arrived: $(head -c 200 /tmp/syslog)"
