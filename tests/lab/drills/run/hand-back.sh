# The Ruby agent reads all that poppet leaves: its catalog, its schedules, its report, and which changes are drift.
#: manifest file { '/w/a': content => 'a', mode => '0600' } file { '/w/d': ensure => directory }
#: manifest exec { '/bin/sh -c "echo x >>/w/daily"': schedule => daily }
run 2
/usr/bin/ruby -rpuppet -ryaml -e 'exit YAML.unsafe_load_file(ARGV[0]).status == "changed"' $cache/state/last_run_report.yaml || fail "Ruby cannot load the report"
echo drift >/w/a; rmdir /w/d; : >/tmp/log
[[ $(/usr/bin/puppet agent --test --use_cached_catalog >>/tmp/log 2>&1; echo $?) == 2 ]] && logged 'Using cached catalog' ||
  fail "the Ruby agent did not apply the cached catalog"
[[ $(grep -c '(corrective)' /tmp/log) == 2 && $(cat /w/daily) == x ]] && ! grep -v '^Error: Facter' /tmp/log | grep -E '^(Warning|Error)' || fail "the Ruby agent misread the state"
