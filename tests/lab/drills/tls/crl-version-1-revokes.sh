# A version 1 CRL does all that a later one does: it revokes, it expires, it must be the CA's, and each CA needs one.
#: manifest file { '/w/a': content => 'a' }
cd /tmp || exit 1; ca=$state/server/ca; cp $ssl/crl.pem both
printf '[ca]\ndefault_ca=a\n[a]\ndatabase=index\ndefault_md=sha256\ndefault_crl_days=9\n' >ca.cnf
# old_crl CERTIFICATE KEY REVOKED [OPTION...]
old_crl() { printf 'R\t400101000000Z\t200101000000Z\t%s\tunknown\t/CN=x\n' "$(openssl x509 -in $3 -noout -serial | cut -d= -f2)" >index
  openssl ca -gencrl -config ca.cnf -cert $1 -keyfile $2 "${@:4}" 2>>/tmp/log | tee made
  openssl crl -in made -text | grep -q 'Version 1' || fail "no CRL of version 1 was made"; }
of_ca() { old_crl $ca/ca_crt.pem $ca/ca_key.pem "$@"; }
of_root() { old_crl root $ca/root_key.pem "$@"; }
ends() { : >/tmp/log; run $1 --ca_server localhost --ca_port 1 "${@:3}"; logged "$2" || fail "it does not say '$2'"; }
awk '/BEGIN/ {n++} n > 1' $ssl/certs/ca.pem >root; server=$state/server/ssl/certs/localhost.pem
openssl req -x509 -newkey rsa:2048 -nodes -keyout forged.key -out forged -set_serial 77777 -subj "$(openssl x509 -in $ca/ca_crt.pem -noout -subject -nameopt compat | cut -d= -f2-)" 2>/dev/null

{ of_ca forged; of_root forged; } >$ssl/crl.pem; ends 2 'Applied catalog'
{ of_ca $server; of_root forged; } >$ssl/crl.pem; ends 1 'its certificate, or that of its CA, has been revoked'
{ of_ca $server; awk '/BEGIN/ {n++} n > 1' both; } >$ssl/crl.pem; ends 1 'its certificate, or that of its CA, has been revoked'
echo '{"resources": [{"type": "File", "title": "/w/b", "parameters": {"source": "https://localhost:8140/status/v1/simple"}}]}' >catalog.json
puppet apply --catalog catalog.json 2>&1 | grep -q 'has been revoked' || fail "a revoked source is taken"
{ of_ca $ssl/certs/$node.pem; of_root forged; } >$ssl/crl.pem; ends 1 "'$node' has been revoked"
{ of_ca forged; of_root $ca/ca_crt.pem; } >$ssl/crl.pem; ends 1 'has been revoked'; ends 0 'Applied catalog' --certificate_revocation leaf
of_ca forged >$ssl/crl.pem; ends 1 'no CRL for one of the CAs'
{ of_ca forged -crl_lastupdate 20010101000000Z -crl_nextupdate 20020101000000Z; of_root forged; } >$ssl/crl.pem; ends 1 'the CRL expired on 2002'
{ old_crl forged forged.key forged; of_root forged; } >$ssl/crl.pem; ends 1 'CRL is not signed by'

{ of_ca $server; of_root forged; } >$ssl/crl.pem
call() { curl -s -m 30 -o /dev/null -w '%{http_code}' -X PUT --cacert $ssl/certs/ca.pem --cert $1 --key ${1/certs/private_keys} https://node.lab.test:8139/run; }
daemon --listen --ca_server localhost --ca_port 1; await_port 8139
[[ $(call $ssl/certs/$node.pem) == 403 ]] || fail "the listener does not talk to a good certificate"
[[ $(call $server) == 000 ]] && await 30 logged 'Refused a call.*revoked' || fail "the listener talks to a revoked certificate"
