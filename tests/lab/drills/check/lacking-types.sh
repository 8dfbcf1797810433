# `check` names the types that poppet lacks and changes nothing; a run fails only those resources and their dependents.
#: modules stdlib acme
#: no_ruby
#: manifest acme_flag { 'a': ensure => present } -> file { '/w/dependent': content => 'a' }
#: manifest file { '/w/free': content => 'a' }
snapshot() { find $cache $ssl /w /etc/puppet -printf '%p %m %u' -type f -printf ' %s %T@\n' -o -printf '\n' 2>/dev/null | sort; }
before=$(snapshot)
[[ $(puppet check >/tmp/log 2>&1; echo $?) == 2 ]] && logged "Acme_flag\[a\].*'acme_flag'.*site.pp:1" || fail "check did not name the type and its line"
logged 'acme_role.rb: acme_role' || fail "check did not name the missing fact"
checks 2 --refuse_missing_facts; logged "This node: refuse_missing_facts is set" || fail "check did not say that no run would apply anything"
[[ $(snapshot) == "$before" ]] || fail "check changed something"
run 6
reported "sorted(k for k, v in r['resource_statuses'].items() if v['failed']) == ['Acme_flag[a]']" || fail "the wrong resources failed"
[[ -e /w/free && ! -e /w/dependent ]] || fail "the wrong resources were applied"
