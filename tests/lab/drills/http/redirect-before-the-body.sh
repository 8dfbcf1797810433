# A front end that redirects a large backup without reading it, and hangs up, is still followed.
#: manifest filebucket { 'main': path => false } file { '/w/a': content => 'a', backup => 'main' }
head -c 6000000 /dev/urandom >/w/a; sum=$(sha256sum </w/a | cut -c-64)
setsid -f /usr/bin/python3 -c "
import http.server as h, ssl
class A(h.BaseHTTPRequestHandler):
    disable_nagle_algorithm = True
    def do_GET(s):
        s.send_response(308); s.send_header('Location', '//localhost:8140' + s.path); s.send_header('Content-Length', 0); s.end_headers()
    do_HEAD = do_PUT = do_POST = do_GET
s = h.HTTPServer(('127.0.0.1', 9160), A); c = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
c.load_cert_chain('$state/server/ssl/certs/localhost.pem', '$state/server/ssl/private_keys/localhost.pem')
s.socket = c.wrap_socket(s.socket, server_side=True); s.serve_forever()" &>/dev/null
await_port 9160
run 2 --serverport 9160
logged "Filebucketed.*$sum" || fail "the backup was not made"
reported "r['status'] == 'changed'" || fail "the report did not arrive"
