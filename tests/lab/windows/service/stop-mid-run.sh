# A stop lets the current resource finish, with checkpoints meanwhile. The report arrives, and the owed refresh is not lost.
#: manifest Exec { path => 'C:/windows/system32' }
#: manifest exec { 'probe hold a': creates => 'C:/w/a-ended' } ~> exec { 'cmd /c echo x>C:\w\refreshed': refreshonly => true }
#: manifest file { 'C:/w/later': content => 'a' }
service install; service start
await 60 test -e $w/a-began || fail "no run started"
control 1 >/dev/null
pending() { sleep 0.5; local now; now=$(control 0) && [[ ${now% *} == 3 ]] && ((${now#* } >= 2)); }
await 30 pending || fail "it was not stop-pending with checkpoints"
touch $w/a-go
await 20 is stopped && await 5 ended poppet.exe || fail "it did not stop"
[[ -e $w/a-ended && ! -e $w/later && ! -e $w/refreshed ]] || fail "it did not stop after just the current resource"
reported "r['resource_statuses']['Exec[probe hold a]']['changed']" || fail "the change was not reported"
service start
await 30 test -e $w/refreshed || fail "the refresh was lost"
