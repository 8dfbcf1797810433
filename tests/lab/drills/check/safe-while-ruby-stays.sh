# `check` says for what Ruby must stay. Without Ruby it names the fact that changes the catalog, also beside content that varies, and shows no secret fact.
#: manifest file { '/w/a': content => "at=${Timestamp.new.strftime('%s%N')},raid=${facts['raid']}" }
#: manifest file { '/w/b': content => Sensitive("${facts['word']}") }
#: manifest if $facts['ruby'] { file { '/w/c': content => '' } }
export FACTERLIB=/w/facter; mkdir $FACTERLIB
echo "Facter.add(:raid) { setcode { 'mirror' } }; Facter.add(:word) { setcode { 'hunter2-hunter2' } }" >$FACTERLIB/raid.rb
checks 0
logged '^Verdict: safe to switch while Ruby stays, for the facts in raid.rb, the facts about it .* that decide File\[/w/c\]$' || fail "the verdict is wrong"
run 2
checks 2 --ruby none --json
found() { /usr/bin/python3 -c "import json,sys; t=open('/tmp/log').read(); f=json.loads(t[t.index('{\n'):]); sys.exit(not ($1))"; }
found "[(it['resource'], it['difference'], it['facts']) for it in f['differing_resources']] == [('File[/w/a]', 'differs in content', ['raid']), ('File[/w/b]', 'differs in content', ['word'])]" || fail "the facts' effect was not shown"
found "{'fact': 'raid', 'ruby': 'mirror', 'poppet': None} in f['differing_facts'] and f['verdict'] == 'not_safe' and not f['safe']" || fail "the fact or the verdict is wrong"
found "any('exported resources' in it for it in f['not_compared'])" || fail "the fact's effect on other nodes was not called unknown"
! logged hunter2 || fail "a secret was shown"
grep -q poppet_version $state/server/var/server_data/facts/$node.json || fail "poppet runs the node, and the server was left with other facts"
