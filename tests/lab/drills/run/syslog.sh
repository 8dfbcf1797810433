# Titles stay text in syslog: no format, no control character and no second entry in one datagram; a long line arrives whole.
#: manifest notify { ["a%n%s\u{1b}[31mb", "one\ntwo"]: }
#: manifest notify { 'long': message => sprintf('<%02000d>', 7) }
[[ ! -e /dev/log ]] || fail "this host already has a /dev/log"
/usr/bin/python3 -u -c "
import socket; s = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM); s.bind('/dev/log')
while True: print(s.recv(65536).rstrip(b'\n'))" >/tmp/syslog &
sink=$!; trap 'kill $sink; rm -f /dev/log' EXIT
await 30 test -S /dev/log
puppet agent --onetime --no-daemonize >>/tmp/log 2>&1
await 30 grep -q 'Applied catalog' /tmp/syslog || fail "the run did not log to syslog"
cut -c -200 /tmp/syslog >>/tmp/log
logged 'a%n%s.*31mb' && ! logged '\\x1b' || fail "a title did not stay text"
logged 'Notify\[one.*two\]' && ! grep -E '[^\]\\n' /tmp/syslog || fail "a datagram holds a line break"
sed -E "s/^[^]]*\]: //; s/.$//" /tmp/syslog | tr -d '\n' | grep -qF "$(printf '<%02000d>' 7)" || fail "a long line did not arrive whole"
