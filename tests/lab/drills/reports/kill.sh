# KILL while a report is on its way, and at each step of spooling and of sending a backlog: none is lost or out of order,
# and only the one in hand at the kill may come twice.
#: packages strace
#: manifest notify { 'x': }
install_packages strace
record_reports
away=(--report_port 1)
# The jobs that arrived, with a repeat counted once, and without the reports of the deaths themselves.
jobs_arrived() { grep -v "^:" /tmp/arrived | cut -d: -f1 | uniq | xargs; }
run 2 --job-id start

# As in a loss of power, nothing is left to report the death.
stall 9141
start --test --job-id stalled --report_port 9141
await 60 test -s /tmp/stalled || fail "the report was never begun"
child=$(pgrep -P $agent); kill -STOP $agent $child; kill -KILL $agent $child
await 60 gone $child || fail "the run lives on"
run 2 --job-id after
expected='start stalled after'
[[ $(jobs_arrived) == "$expected" ]] || fail "after a kill, the server got: $(jobs_arrived)"

# kill_at CALL N FLAG...: false if a run makes no Nth such call in the spool
spool=$cache/state/report_spool
kill_at() { local call=$1 n=$2; shift 2
  strace -f -b execve -o /tmp/trace -P $spool -P $spool/sending.lock $(printf -- '-P %s ' $spool/0*) -P $cache/state/report_in_hand \
    -e trace=$call -e inject=$call:signal=KILL:when=$n puppet agent --test --use_cached_catalog "$@" >>/tmp/log 2>&1
  grep -q 'killed by SIGKILL' /tmp/trace; }
n=0
for point in '/^rename 1 away' '/^fsync 1 away' '/^unlink 1' '/^unlink 2' '/^unlink 3'; do
  read -r call at is_away <<<"$point"; n=$((n + 1))
  run 2 --use_cached_catalog --job-id old$n "${away[@]}"
  kill_at $call $at --job-id killed$n ${is_away:+"${away[@]}"} || fail "$point: the kill did not land"
  run 2 --use_cached_catalog --job-id new$n
  expected+=" old$n killed$n new$n"
  [[ $(jobs_arrived) == "$expected" ]] || fail "$point: the server got: $(jobs_arrived)"
  [[ ! -e $spool && ! -e $cache/state/report_in_hand ]] || fail "$point: there is litter"
done
