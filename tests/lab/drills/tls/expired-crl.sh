# An expired CRL is named while the CA is away, and replaced as soon as it is back.
#: manifest file { '/w/a': content => 'a' }
crl FFFF -crl_lastupdate 20200101000000Z -crl_nextupdate 20200102000000Z
run 1 --ca_server localhost --ca_port 1
logged 'CRL expired on 2020-01-02' || fail "the expiry was not named"
run 2
! cmp -s /tmp/crl $ssl/crl.pem || fail "the expired CRL was not replaced"
touch -d '2 days ago' $ssl/certs/ca.pem $ssl/crl.pem; : >/tmp/log
run 0
! logged '^Warning' && [[ -z $(find $ssl/certs/ca.pem $ssl/crl.pem -mtime +0) ]] || fail "the daily refresh did not work"
