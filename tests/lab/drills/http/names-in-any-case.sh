# The settings, a source's URL, /etc/hosts and the certificate may each spell a name in their own letter case.
#: modules fixtures
#: manifest file { '/w/a': source => 'PUPPET://puPPet/modules/fixtures/motd' }
#: manifest file { '/w/b': source => 'HTTP://Web.Test:9080/f' }
printf '127.0.0.1 Puppet\n127.0.0.1 other WEB.test # web.test\n' >>/etc/hosts; echo hi >/tmp/f
setsid -f /usr/bin/python3 -m http.server -b 127.0.0.1 -d /tmp 9080 &>/dev/null; await_port 9080
http_proxy=HTTP://127.0.0.1:1 no_proxy=puppeT,.TEST run 2 --server_list PUPPET:8140
[[ -s /w/a && -s /w/b ]] || fail "a file is missing"
