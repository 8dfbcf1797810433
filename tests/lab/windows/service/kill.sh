# Killing the service ends its run and the current command, but not what a resource started. There is never a second agent.
#: manifest Exec { path => 'C:/windows/system32' }
#: manifest exec { 'probe start "probe hold daemon"': creates => 'C:/w/daemon-began' }
#: manifest exec { 'probe run "probe hold command"': }
service install; service start
await 60 test -e $w/command-began || fail "no run started"
! poppet agent --no-daemonize >/dev/null && logged 'another agent is running' || fail "a second daemon was let in"
run 1; logged 'already in progress' || fail "a second run was let in"

running 'hold command' && [[ $(agents) == 2 ]] || fail "there was not one service with one run and its command"
kill -9 "$(pgrep -of 'poppet.exe.* service run')"
await 5 ended poppet.exe || fail "the run outlived the service"
await 5 ended 'hold command' || fail "the command outlived the run"
running 'hold daemon' || fail "what a resource had started was ended"

rm $w/command-began
service start
await 60 test -e $w/command-began && [[ $(agents) == 2 ]] || fail "after a restart there was not one service with one run"
