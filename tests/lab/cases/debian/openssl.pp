# A key, a certificate and a request. The certificate requires its key automatically.
#: debian camptocamp-openssl
#: ignore /w/site.key /w/site.crt /w/site.csr
#: inspect cd /w; openssl x509 -in site.crt -noout -subject; openssl req -in site.csr -noout -subject
#: inspect openssl x509 -in site.crt -noout -pubkey | cmp - <(openssl pkey -in site.key -pubout)
x509_cert { '/w/site.crt': ensure => present, days => 30, req_ext => false, require => File['/w/site.cnf'] }
-> x509_request { '/w/site.csr': ensure => present }
ssl_pkey { '/w/site.key': ensure => present, size => 1024 }
file { '/w/site.cnf': content => "[req]\nprompt = no\ndistinguished_name = name\n[name]\nCN = site.lab.test\n" }
