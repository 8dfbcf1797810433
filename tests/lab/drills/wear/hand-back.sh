# Converged runs leave the catalog and the state unwritten, and Ruby still takes over: from the cache, and by the same schedules.
#: manifest file { '/w/a': content => 'a' }
#: manifest exec { 'daily': command => '/bin/false', unless => '/bin/sh -c "echo x >>/w/daily"', schedule => daily }
#: manifest exec { 'hourly': command => '/bin/false', unless => '/bin/sh -c "echo x >>/w/hourly"', schedule => hourly }
large=("$cache/client_data/catalog/$node.json" $cache/state/{state.yaml,transactionstore.yaml,resources.txt,classes.txt})
shot() { stat -c %i "${large[@]}"; cat "${large[@]}" | md5sum; }
age() { sed -i -E "s/:checked: .*/:checked: $(date -u -d "$1 hours ago" '+%F %T.0 +00:00')/" $cache/state/state.yaml; }
ruby() { /usr/bin/puppet agent --test --use_cached_catalog >/tmp/log 2>&1 && logged 'Using cached catalog' || fail "Ruby did not take over"; }
counts() { echo "$(wc -l </w/daily) $(wc -l </w/hourly)"; }
uuid() { grep ^catalog_uuid $cache/state/last_run_report.yaml; }
run 2; before=$(shot) first=$(uuid)
touch -d '1 hour ago' "${large[@]}" $cache/public/last_run_summary.yaml
run 0; latest=$(uuid)
[[ $(shot) == "$before" ]] || fail "a converged run rewrote a large file"
[[ -z $(find "${large[@]:0:2}" $cache/public/last_run_summary.yaml -mmin +30) ]] || fail "monitoring would take the agent for dead"
run 0 --use_cached_catalog
[[ $(uuid) == "$latest" && $latest != "$first" ]] || fail "the run from the cache names an older compile"

age 2; run 0
[[ $(counts) == '1 2' ]] || fail "poppet checked them $(counts) times"
ruby
[[ $(counts) == '1 2' ]] || fail "Ruby checked one too early: $(counts)"
run 0; age 25; run 0 --tags file; ruby
[[ $(counts) == '2 3' ]] || fail "Ruby checked one too late: $(counts)"
run 0
[[ $(counts) == '2 3' ]] || fail "poppet did not go by Ruby's checks: $(counts)"
