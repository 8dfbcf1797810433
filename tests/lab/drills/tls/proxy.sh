# A server whose name only the proxy knows is reached through it, on one connection; no_proxy and localhost go round it.
#: manifest file { '/w/a': content => 'a' }
cat >/tmp/proxy <<'END'
read -r line; echo "$line" >>/tmp/proxied
while read -r line && [ "${#line}" -gt 1 ]; do :; done
printf 'HTTP/1.1 200 OK\r\n\r\n'; exec socat - TCP:127.0.0.1:8140
END
setsid -f socat TCP-LISTEN:3128,bind=127.0.0.1,reuseaddr,fork 'EXEC:sh /tmp/proxy' &>/dev/null
await 30 listening 3128
export https_proxy=http://127.0.0.1:3128
run 2 --server puppet
run 0
echo '127.0.0.1 puppet' >>/etc/hosts
no_proxy=puppet run 0 --server puppet
[[ $(cat /tmp/proxied) == 'CONNECT puppet:8140 HTTP/1.1'? ]] || fail "the proxy saw: $(xargs </tmp/proxied)"
