# Titles stay text in syslog: no format, no control character and no second entry in one datagram; a long line arrives whole.
#: manifest notify { ["a%n%s\u{1b}[31mb", "one\ntwo"]: }
#: manifest notify { 'long': message => sprintf('%2000s', 'END') }
[[ ! -e /dev/log ]] || fail "this host already has a /dev/log"
/usr/bin/python3 -u -c "
import socket; s = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM); s.bind('/dev/log')
while True: print(s.recv(65536).rstrip(b'\n'))" >/tmp/syslog &
sink=$!; trap 'kill $sink; rm -f /dev/log' EXIT
await 5 test -S /dev/log
puppet agent --onetime --no-daemonize >>/tmp/log 2>&1; sleep 0.3; tr -s ' ' </tmp/syslog >>/tmp/log
logged 'a%n%s' && ! logged '\\x1b' || fail "a title did not stay text"
! logged 'one\\ntwo\]' || fail "a datagram holds a line break"
logged END || fail "a long line lost its end"
