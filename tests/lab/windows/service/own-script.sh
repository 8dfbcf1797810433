# A script can restart the service, and the catalog does not undo a pause.
#: manifest exec { 'C:/windows/system32/probe.exe hold first': creates => 'C:/w/first-ended' }
#: manifest exec { 'C:/w/bounce.cmd': creates => 'C:/w/bounced' }
#: manifest exec { 'C:/windows/system32/probe.exe hold a': }
#: manifest service { 'poppet': ensure => running }
printf '@echo x>C:\\w\\bounced\r\n@"C:\\Program Files\\Poppet Agent\\poppet.exe" service restart >NUL\r\n' >$w/bounce.cmd
service install; service start
await 60 test -e $w/first-began || fail "no run started"
first=$(pgrep -of 'poppet.exe.* service run'); touch $w/first-go
await 60 test -e $w/a-began && gone $first && is running || fail "it did not come back"
control 2 >/dev/null; touch $w/a-go
await 20 is paused || fail "the catalog undid the pause"
reported "r['resource_statuses']['Exec[C:/windows/system32/probe.exe hold a]']['changed'] and not r['resource_statuses']['Service[poppet]']['skipped']" ||
  fail "the run did not reach the service"
