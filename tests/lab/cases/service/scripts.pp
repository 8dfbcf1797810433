#: before script() { printf '#!/bin/sh\ncase $1 in start) touch /w/%s.up;; stop) rm /w/%s.up;; status) exec test -e /w/%s.up;; esac; echo %s $1 >>/w/calls\n' $2 $2 $2 $2 >$1; chmod +x $1; }
#: before mkdir /w/init; script /etc/init.d/plain plain; script /w/init/suffixed.sh suffixed; script /etc/init.d/mute mute; touch /w/plain.up /w/mute.up
#: before setsid -f sleep 4343; setsid -f sleep 4444; printf '#!/bin/sh\nsetsid -f sleep 4545 >/dev/null 2>&1\n' >/w/daemon; chmod +x /w/daemon
#: between echo drift >/w/conf
#: inspect pgrep -fa '^sleep 4[345]4[345]' | cut -d' ' -f2- | sort
#: fails Service[no-script] Could not find init script
#: fails Service[no-way-to-start] must specify a start command or a binary
#: fails Service[not-booted] Provider systemd is not functional
#: fails Service[refuses] exit 1' returned 1
file { '/w/conf': content => "x\n" }
~> service { 'plain': ensure => running }
service { 'suffixed': ensure => running, path => ['/w/none:/w/init'], status => 'test -e /w/suffixed.up' }
service { 'mute': ensure => stopped, hasstatus => false, pattern => 'sleep 4343$', stop => 'pkill -f "^sleep 4343"' }
service { 'killed': ensure => stopped, provider => base, pattern => '^root .* sleep 4{4}' }
service { 'by-binary': ensure => running, enable => true, provider => base, binary => '/w/daemon', pattern => 'sleep 4545' }
service { 'words': ensure => running, provider => base, start => ['/bin/touch', '/w/two words'], status => ['/usr/bin/test', '-e', '/w/two words'] }
service { 'not-installed': ensure => stopped, provider => base, status => '/w/none status' }
service { 'no-way-to-start': ensure => running, provider => base }
service { 'no-script': ensure => running }
service { 'refuses': ensure => running, provider => base, start => 'echo no; exit 1', status => '/bin/false' }
service { 'not-booted': ensure => running, provider => systemd }
