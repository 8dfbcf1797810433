# A server that refuses the node's certificate has answered, so nothing remembered stands in for it.
#: modules fixtures
#: manifest file { '/w/a': source => 'puppet:///modules/fixtures/motd' }
run 2; echo junk >/w/a
# It trusts no CA, and reads to the end before it closes, so that no reset overtakes its alert.
setsid -f /usr/bin/python3 -c "
import socket, ssl
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER); tls.verify_mode = ssl.CERT_REQUIRED
tls.load_cert_chain('$state/server/ssl/certs/localhost.pem', '$state/server/ssl/private_keys/localhost.pem')
server = socket.create_server(('127.0.0.1', 9142))
while True:
    plain = server.accept()[0]
    try: tls.wrap_socket(plain.dup(), server_side=True)
    except OSError: pass
    try:
        while plain.recv(4096): pass
    except OSError: pass" &>/dev/null
await_port 9142
run 4 --use_cached_catalog --no-report --serverport 9142
logged "refused this node's certificate" && grep -qx junk /w/a || fail "the refusal passed for a lost link"
