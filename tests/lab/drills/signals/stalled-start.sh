# A run whose command stalls before exec, as on a dead file server, still ends with its daemon.
#: manifest exec { 'stalls': command => ['/run/stalls', '/w/ran'] }
cp /bin/touch /run/stalls
# A lease holds up whoever opens the file, for 45 seconds.
python3 -c '
import fcntl, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGIO])
held = open("/run/stalls")
fcntl.fcntl(held, fcntl.F_SETLEASE, fcntl.F_WRLCK)
open("/w/leased", "w")
signal.sigwait([signal.SIGIO])
open("/w/began", "w")
signal.pause()' &
await 60 test -e /w/leased || fail "there is no lease"
daemon
await 60 test -e /w/began || fail "the command never stalled"
worker=$(pgrep -P $agent)
kill -9 $agent
await 30 gone $worker || fail "the run outlived the daemon"
[[ ! -e /w/ran ]] || fail "the command did not stall"
