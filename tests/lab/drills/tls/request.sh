# The real CA signs an RSA request with extensions, and openssl finds the attributes and names in another.
#: manifest file { '/w/a': content => $trusted['extensions']['pp_role'] }
printf '\xef\xbb\xbfcustom_attributes:\r\n  challengePassword: s3cret_!\r\nextension_requests:\r\n  pp_role: web # a comment' >/etc/puppet/csr_attributes.yaml
name=new-$RANDOM$RANDOM.lab.test
run 2 --certname $name --key_type rsa --keylength 2048
[[ $(cat /w/a) == web ]] && openssl rsa -in $ssl/private_keys/$name.pem -noout || fail "no RSA key, or no extension"
# This CA refuses alternative names, so a stand-in takes the request.
answer 9150 200
puppet ssl submit_request --certname other.lab.test --dns_alt_names 'b.lab.test, IP:127.0.0.9' --ca_server localhost --ca_port 9150 >>/tmp/log 2>&1
openssl req -in $ssl/certificate_requests/other.lab.test.pem -verify -noout -text >/tmp/log 2>&1
logged 'verify OK' && logged 's3cret_!' && logged 'IP Address:127.0.0.9, DNS:b.lab.test, DNS:other.lab.test' && logged '34380.1.3.2 *:true' || fail "the request is wrong"
