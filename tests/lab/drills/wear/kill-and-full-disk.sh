# KILL at each rename of a converged run, and a full disk under its state, leave a cache that works and schedules that hold.
#: packages strace
#: manifest file { '/w/a': content => 'a' } exec { '/bin/sh -c "echo x >>/w/daily"': schedule => daily }
install_packages strace
mkdir -p $cache; mount -t tmpfs -o size=2m tmpfs $cache
is_sound() { rm /w/a; : >/tmp/log; run 2 --use_cached_catalog
  logged 'Using cached catalog' && ! logged damaged && [[ $(cat /w/daily) == x ]] || fail "$1: the cache or the schedule suffered"; }
# So that the run's checks are later than the state's.
age() { sed -i -E "s/:checked: .*/:checked: $(date -u -d '1 hour ago' '+%F %T.0 +00:00')/" $cache/state/state.yaml; }
run 2; age
strace -f -b execve -o /tmp/trace -e trace=/^rename puppet agent --test >>/tmp/log 2>&1
grep -q '\.stamp"' /tmp/trace && grep -q '\.rechecked"' /tmp/trace || fail "the small files are not among the points"
for n in $(seq "$(grep -c rename /tmp/trace)"); do
  age; : >/tmp/log
  strace -f -b execve -o /dev/null -e trace=/^rename -e inject=/^rename:signal=KILL:when=$n puppet agent --test >>/tmp/log 2>&1
  logged 'signal 9' || fail "kill $n did not land"
  is_sound "kill $n"
  run 0; [[ -z $(find $cache -name '*.tmp') ]] || fail "kill $n left litter"
done

age; ! cat /dev/zero >$cache/filler 2>/dev/null || fail "the disk did not fill"
: >/tmp/log; run 0
logged 'No space left' || fail "the full disk was not told of"
is_sound 'full disk'
rm $cache/filler; : >/tmp/log; run 0
! logged '^Warning' && [[ -z $(find $cache -name '*.tmp') ]] || fail "the next run did not recover"
