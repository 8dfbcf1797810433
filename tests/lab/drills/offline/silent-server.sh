# A server that accepts connections and never answers is not waited for once for each file, and all are repaired.
#: modules stdlib fixtures
#: manifest range(1, 40).each |$n| { file { "/w/${n}": source => "puppet:///modules/fixtures/many/${n}" } }
run 2; cp -a /w /tmp/w; rm /w/*
setsid -f socat TCP-LISTEN:18141,bind=127.0.0.1,reuseaddr,fork 'SYSTEM:echo >>/tmp/calls; sleep 60' &>/dev/null; await_port 18141
puppet agent --onetime --no-daemonize --no-report --serverport 18141 --http_connect_timeout 2 --http_read_timeout 2 >/tmp/log 2>&1
diff -r /tmp/w /w >/dev/null || fail "not all files were repaired"
(($(wc -l </tmp/calls) < 10)) || fail "it called $(wc -l </tmp/calls) times for 40 files"
