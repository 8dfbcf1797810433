# A certificate near its end is renewed, and the real server takes the new one. Puppet Server 7 cannot renew, so a stand-in does.
#: manifest file { '/w/a': content => 'a' }
own=$ssl/certs/node.lab.test.pem
sign() { openssl req -new -key $ssl/private_keys/node.lab.test.pem -subj /CN=node.lab.test |
  openssl x509 -req -days $1 -set_serial 99$1 -CA $state/server/ca/ca_crt.pem -CAkey $state/server/ca/ca_key.pem -extfile <(echo extendedKeyUsage=clientAuth) 2>/dev/null; }
sign 10 >$own; sign 90 >/tmp/renewed
run 2
logged '^Warning.*does not renew' || fail "a CA that cannot renew cost no warning"
setsid -f /usr/bin/python3 -c "
import http.server as h, ssl
class A(h.BaseHTTPRequestHandler):
    def do_POST(s): b = open('/tmp/renewed', 'rb').read(); s.send_response(200); s.send_header('Content-Length', len(b)); s.end_headers(); s.wfile.write(b)
s = h.HTTPServer(('127.0.0.1', 9150), A); c = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
c.load_cert_chain('$state/server/ssl/certs/localhost.pem', '$state/server/ssl/private_keys/localhost.pem')
c.verify_mode = ssl.CERT_REQUIRED; c.load_verify_locations('$ssl/certs/ca.pem')
s.socket = c.wrap_socket(s.socket, server_side=True); s.serve_forever()" &>/dev/null
await 30 listening 9150
! cmp -s $own /tmp/renewed || fail "there is nothing to renew"
run 0 --ca_server localhost --ca_port 9150
cmp -s $own /tmp/renewed || fail "the certificate was not renewed"
run 0
