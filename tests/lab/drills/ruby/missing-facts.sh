# With no Ruby, every run says which facts it lacks, until they are accepted or replaced; a setting makes it refuse.
#: modules acme shadowing
#: no_ruby
#: manifest file { '/w/a': content => 'a' }
said() { reported "sum('$1' in it['message'] and it['level'] == '$2' for it in r['logs']) == 1"; }
all='since this host has no Ruby: acme_role.rb, networking.rb (backup_net), systemd.rb (boot_target)'
run 1 --refuse_missing_facts
[[ ! -e /w/a && ! -e $cache/client_data/catalog/$node.json ]] && said "$all" err || fail "it did not refuse"
run 2; run 0
said "$all" warning || fail "the second run did not say so"
run 0 --use_cached_catalog
said "$all" warning || fail "the cached run did not say so"
run 1 --use_cached_catalog --refuse_missing_facts
[[ $(puppet status >/tmp/log; echo $?) != 0 ]] && logged 'Missing fact: +acme_role.rb' || fail "status did not show it"
setting 'accepted_missing_facts = networking.rb, systemd' 'refuse_missing_facts = true'
run 1
said 'Ruby: acme_role.rb. Nothing' err || fail "the accepted files were named"
mkdir -p /etc/facter/facts.d; echo acme_role=db >/etc/facter/facts.d/role.txt; : >/tmp/log
run 0
! logged 'missing' && puppet status >>/tmp/log && puppet check >>/tmp/log 2>&1 || fail "something is still called missing"
[[ ! -e $cache/lib/puppet ]] || fail "plugins were synced with no Ruby to run them"
