# A script can restart the service, and the catalog does not undo a pause.
#: manifest exec { 'C:/w/bounce.cmd': creates => 'C:/w/bounced' }
#: manifest exec { 'C:/windows/system32/probe.exe hold a': }
#: manifest service { 'poppet': ensure => running }
printf '@echo x>C:\\w\\bounced\r\n@"C:\\Program Files\\Poppet Agent\\poppet.exe" service restart >NUL\r\n' >$w/bounce.cmd
service install; service start
first=$(pgrep -of 'poppet.exe.* service run')
await 60 test -e $w/a-began && gone $first && is running || fail "it did not come back"
control 2 >/dev/null; touch $w/a-go
await 20 is paused || fail "the catalog undid the pause"
