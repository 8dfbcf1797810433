# A server whose certificate the real CA has revoked is told nothing, and the message says why.
#: manifest file { '/w/a': content => 'a' }
crl "$(openssl x509 -in $state/server/ssl/certs/localhost.pem -noout -serial | cut -d= -f2)"
run 1
logged 'localhost:8140.*has been revoked' && [[ ! -e /w/a && ! -e $report ]] || fail "the revoked server was used, or not named"
run 2 --certificate_revocation false
