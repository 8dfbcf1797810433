# Each service goes where its SRV records say, as with the Ruby agent, and then to what the settings name.
#: packages dnsmasq-base
#: modules fixtures
#: manifest exec { '/bin/bash /tmp/meddle': onlyif => '/usr/bin/test -e /tmp/meddle' } -> file { '/w/motd': source => 'puppet:///modules/fixtures/motd' }
install_packages dnsmasq-base
for port in 9141 9142 9143 9144 9145 9146 9147; do relay $port; done
answer 9148 503
answer 9149 "404 if s.command == 'GET' else 503"
# srv SERVICE DOMAIN PORT PRIORITY [HOST]
srv() { echo "srv-host=_x-puppet$1._tcp.$2.test,${5:-localhost},$3,$4" >>/tmp/dns.conf; }
serve() { [[ ! -s /tmp/dns.pid ]] || { kill "$(cat /tmp/dns.pid)"; await 60 eval '! listening 53'; }
  dnsmasq -C /tmp/dns.conf -x /tmp/dns.pid -u root -a 127.0.0.1 -z --no-resolv --local=/test/ >>/tmp/log 2>&1 || fail "no DNS server"; await_port 53; }
# Which port got which kind of request.
routes() { grep -aoE 'localhost:[0-9]+/puppet(-ca|/v3/(catalog|report|facts|file_bucket|file_))' /tmp/log | sed -E 's|.*:([0-9]+).*/|\1:|' | sort -u | xargs; }
# went ROUTES COMMAND...
went() { local want=$1; shift; rm -f /w/motd; [[ $1 == puppet ]] && set -- "$@" --http_debug
  timeout 200 "$@" --debug --no-usecacheonfailure >/tmp/log 2>&1; [[ $(routes) == "$want" ]] || fail "$* went to '$(routes)', not '$want'"; }
srv '' all 9145 9; srv '' all 9141 5; srv '' all 9 1
srv -ca all 9142 0; srv -fileserver all 9 0; srv -fileserver all 9143 1; srv -report all 9 0; srv -report all 9144 1
srv '' lab 9141 0
srv '' down 9 0; srv '' down 9148 1
srv '' lost 9146 0; srv '' lost 9141 1
srv '' twice 9141 0; srv -report twice 9149 0
srv '' files 9141 0; srv -fileserver files 9147 0; srv -fileserver files 9143 1
# Too many for UDP, with the only one that matters in the middle.
for n in $(seq 60); do srv '' many 9 9 "a-server-that-is-never-asked-$n.test"; ((n != 30)) || srv '' many 9142 0; done
serve
setting 'use_srv_records = true' 'server_list_timeout = 60'
[[ $(puppet config print srv_domain) == lab.test ]] || fail "the domain is not the host's"

# The records come before every setting, and a new node finds its CA by them.
for agent in /usr/bin/puppet puppet; do
  rm $ssl/crl.pem $ssl/certs/ca.pem
  went '9141:catalog 9142:puppet-ca 9143:file_ 9144:report' $agent agent -t --srv_domain all.test --ca_server localhost --report_server localhost
  [[ -s /w/motd ]] || fail "$agent made no run"
done
went '9141:catalog 9141:file_ 9141:report' puppet agent -t --server_list localhost:9145 --report_server localhost
reported "r['server_used'] == 'localhost:9141'" || fail "the report does not name the server"
went '9142:catalog 9142:file_ 9142:report' puppet agent -t --srv_domain many.test
went '9141:puppet-ca' puppet ssl bootstrap --ssldir /tmp/ssl --certname new-$RANDOM$RANDOM.lab.test
went '9143:file_' puppet plugin download --srv_domain all.test
went '9141:facts' puppet facts upload --srv_domain all.test
went '9141:file_bucket' puppet filebucket backup /etc/passwd --srv_domain all.test
went '9141:catalog 9143:file_' puppet check --srv_domain all.test --ruby none

# With no records, none that works, or no answer, the settings are left.
went '8140:catalog 8140:file_ 8140:report' puppet agent -t --srv_domain none.test
! logged '^Warning' || fail "a domain with no records is no trouble"
went '9144:report 9145:catalog 9145:file_' puppet agent -t --srv_domain down.test --server_list localhost:9145 --report_server localhost --report_port 9144
run 1 --srv_domain down.test --serverport 9; logged "functional puppet server from SRV records: 'localhost:9,localhost:9148'" || fail "the error does not name the records"

# A server that both a record and a setting name gets the report once, since it may have kept it.
puppet agent -t --srv_domain twice.test --report_server localhost --report_port 9149 >/tmp/log 2>&1
[[ $(grep -c /report/ /tmp/asked-9149) == 1 ]] && logged '^Error: Could not send report' || fail "the report did not fail once"

# A server that is lost half way is replaced by the next record's.
echo 'kill -9 -- -$(cat /tmp/relay-9146); rm /tmp/meddle' >/tmp/meddle
went '9141:catalog 9141:file_ 9141:report 9146:catalog 9146:file_' puppet agent -t --srv_domain lost.test
echo 'kill -9 -- -$(cat /tmp/relay-9147); rm /tmp/meddle' >/tmp/meddle
went '9141:catalog 9141:report 9143:file_ 9147:file_' puppet agent -t --srv_domain files.test
[[ -s /w/motd ]] && ! logged '^Error' || fail "the next file server did not take over"

# A daemon looks again for each run.
daemon --srv_domain new.test
await 90 reported "r['server_used'] == 'localhost:8140'" || fail "the daemon made no run"
srv '' new 9145 0; serve; kill -USR1 $agent
await 90 reported "r['server_used'] == 'localhost:9145'" || fail "the daemon did not look again"
kill $agent; wait $agent

# A name server that says nothing neither holds up a stop, nor keeps the run from its server.
kill "$(cat /tmp/dns.pid)"; await 60 eval '! listening 53'
socat -u UDP-RECV:53,bind=127.0.0.1 OPEN:/tmp/queries,creat &
await 60 eval 'ss -Hlun "sport = :53" | grep -q .'
printf 'nameserver 127.0.0.1\noptions timeout:30 attempts:5\n' >/etc/resolv.conf
: >/tmp/log; start --test; await 60 grep -qsa _x-puppet /tmp/queries || fail "nothing was asked"
kill $agent; wait $agent; ! logged 'look up the SRV' && logged 'gave up because' || fail "the stop waited for the lookup"
went '8140:facts' puppet facts upload; logged 'Could not look up the SRV records of _x-puppet._tcp.lab.test' || fail "the silence was not told of"
