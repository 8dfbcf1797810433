# A terminal whose output is stopped, as by Ctrl-S, defeats neither TERM nor runtimeout.
#: manifest exec { '/bin/sleep 777': }
run_stopped() { timeout -k 2 60 /usr/bin/python3 -c "
import os, subprocess, sys, termios
master, terminal = os.openpty(); termios.tcflow(terminal, termios.TCOOFF)
agent = subprocess.Popen(['puppet', 'agent', '--test', *sys.argv[1:]], stdout=terminal, stderr=terminal)
open('/tmp/agent', 'w').write(str(agent.pid)); sys.exit(agent.wait())" "$@"; }
run_stopped --runtimeout 2; [[ $? == 1 ]] || fail "runtimeout did not end the run"
run_stopped & waiter=$!
await 30 test -s $cache/state/agent_catalog_run.lock || fail "the run never began"
kill "$(cat /tmp/agent)"; wait $waiter; [[ $? == 1 ]] || fail "TERM did not end the run"
