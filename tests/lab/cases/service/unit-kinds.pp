#: systemd
#: before unit() { printf "[Service]\nExecStart=/bin/sleep 999\nExecStartPost=/bin/sh -c 'echo %%n >>/w/starts'\n$2" >/lib/systemd/system/$1.service; }
#: before for n in masked hidden to-mask edited watched shown own lab@; do unit $n '[Install]\nWantedBy=multi-user.target\n'; done
#: before unit static; unit static-mask; unit indirect '[Install]\nAlso=shown.service\n'; unit broken 'ExecStartPre=/bin/false\n[Install]\nWantedBy=multi-user.target\n'
#: before printf '[Timer]\nOnCalendar=2099-01-01\nUnit=static.service\n[Install]\nWantedBy=timers.target\n' >/lib/systemd/system/lab.timer
#: before systemctl mask masked hidden; systemctl enable --now to-mask; systemctl start edited; systemctl start own
#: between systemctl stop lab@one; systemctl disable masked; systemctl start watched; systemctl unmask to-mask
#: inspect for n in masked hidden to-mask edited shown static static-mask indirect broken lab@one lab.timer; do systemctl show $n -p Id,ActiveState,UnitFileState,NeedDaemonReload,Environment | sort | xargs; done
#: fails Service[not-sysv] Provider debian is not functional
#: fails Service[broken] control process exited with error|Systemd start for broken failed
file { '/lib/systemd/system/edited.service': content => "[Service]\nEnvironment=NEW=1\nExecStart=/bin/sleep 999\n" }
~> service { 'edited': }
~> service { 'own': ensure => true, restart => '/bin/touch /w/reloaded', flags => '-x', timeout => 5 }
service { 'masked': ensure => running, enable => true }
service { 'hidden': ensure => false, enable => false }
service { 'to-mask': ensure => stopped, enable => mask }
service { 'static': ensure => running, enable => false }
service { 'static-mask': enable => mask }
service { 'indirect': enable => true }
service { 'instance': name => 'lab@one', ensure => running, enable => true }
service { 'lab@.service': ensure => stopped }
service { 'lab.timer': ensure => running, enable => true }
service { 'watched': audit => ['ensure', 'enable'] }
service { 'shown': ensure => running, enable => true, noop => true }
service { 'broken': ensure => running, enable => true }
service { 'missing': ensure => stopped, enable => false }
service { 'missing-masked': enable => mask }
service { 'not-sysv': ensure => running, provider => debian }
