# `check` and `apply` name the node by node_name_fact, as a run does.
#: manifest file { '/w/a': content => 'a' }
# The lab's server gives a catalog only for the name in the certificate, so it is certname that differs here.
export FACTER_own_name=node.lab.test
sed -i 's/^certname.*/certname = other.lab.test/' $conf
setting "hostcert = $ssl/certs/node.lab.test.pem" "hostprivkey = $ssl/private_keys/node.lab.test.pem"
puppet check --json --node_name_fact own_name >/tmp/found 2>>/tmp/log
grep -q '"node": "node.lab.test"' /tmp/found && grep -q '"file": 1' /tmp/found || fail "check found $(cat /tmp/found)"
nodes="node 'node.lab.test' { file { '/w/own': content => '' } } node default { file { '/w/default': content => '' } }"
puppet apply --environment production --node_name_fact own_name -e "$nodes" >>/tmp/log 2>&1
[[ $(ls /w) == own ]] || fail "apply made '$(ls /w)'"
