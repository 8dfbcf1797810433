# TERM, even to every process, lets Ruby's resource finish. A second TERM, runtimeout and KILL end Ruby and its command.
#: modules unruly
#: manifest unruly { 'late': ensure => present, late => true }
#: manifest -> unruly { 'first': ensure => present, code => 'File.write("/w/ruby", $$); Puppet::Util::Execution.execute("echo $$ >/w/began; until test -e /tmp/go; do sleep 0.1; done")' }
#: manifest ~> unruly { 'second': ensure => present }
begin() { rm -f /w/* /tmp/go; daemon "$@"; await 90 test -s /w/began || fail "the resource never began"; ruby=$(cat /w/ruby) command=$(cat /w/began); }
ended() { await "${2:-30}" eval 'gone $agent && gone $ruby && gone $command' || fail "something outlived $1"; }

begin
kill -TERM $agent $ruby
await 10 logged 'Caught a signal to stop' && ! gone $ruby || fail "it did not wait for the current resource"
touch /tmp/go; ended TERM
[[ -e /w/first && -e /w/late && ! -e /w/second ]] || fail "TERM did not stop between the resources"
run 2
[[ $(cat /w/second.refreshed) == x ]] || fail "the refresh was lost"

: >/tmp/log; begin
# From another process, since one sender's signals count as one if they come together.
kill -TERM $agent; await 10 logged 'Caught a signal to stop'; (kill -TERM $agent); ended "a second TERM"
begin
kill -9 $agent "$(cat $cache/state/agent_catalog_run.lock)"; ended "KILL of both processes"
begin --onetime --runtimeout 25s
ended runtimeout 60
logged 'Ruby was ended because the run took longer than runtimeout' || fail "the timeout was not the reason"
