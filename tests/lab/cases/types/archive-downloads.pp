#: modules stdlib archive
#: before mkdir -p /tmp/www/app /w/enc; cd /tmp/www; echo hi | tee hi >app/f; tar --mtime=2020-01-01 -cf - app | gzip -n >a.tar.gz; sha256sum a.tar.gz >a.sum; echo '127.0.0.1 web.test' >>/etc/hosts
#: before openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=x -keyout /tmp/k -out /tmp/c 2>/dev/null
#: before cat >/tmp/s.py <<'END'
#: before import http.server as h, ssl, threading
#: before class A(h.SimpleHTTPRequestHandler):
#: before     def end_headers(s):
#: before         if 'enc' in s.path: s.send_header('Content-Encoding', 'gzip')
#: before         super().end_headers()
#: before     def do_GET(s):
#: before         if s.path.startswith('http:'): open('/w/proxied', 'a').write(f"{s.path} {s.headers['Proxy-Authorization']}\n"); s.path = '/hi'
#: before         if s.path == '/rel': s.send_response(302); s.send_header('Location', 'echo'); s.end_headers(); return
#: before         if s.path.startswith('/echo'): s.send_response(200); s.end_headers(); s.wfile.write(repr([s.path] + [s.headers[k] for k in ('Authorization', 'Cookie')]).encode()); return
#: before         super().do_GET()
#: before t = h.ThreadingHTTPServer(('127.0.0.1', 18443), A); c = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER); c.load_cert_chain('/tmp/c', '/tmp/k'); t.socket = c.wrap_socket(t.socket, server_side=True)
#: before threading.Thread(target=t.serve_forever).start(); threading.Thread(target=h.ThreadingHTTPServer(('127.0.0.1', 1080), A).serve_forever).start(); h.ThreadingHTTPServer(('127.0.0.1', 18080), A).serve_forever()
#: before END
#: before setsid -f /usr/bin/python3 /tmp/s.py >/dev/null 2>&1; until curl -sf localhost:18080/hi; do sleep 0.1; done
#: fails Archive[/w/secure] returned 60
$w = 'http://127.0.0.1:18080'
archive { '/tmp/enc.tar.gz': source => "${w}/a.tar.gz?enc", checksum_url => "${w}/a.sum", checksum_type => sha256, extract => true, extract_path => '/w/enc', creates => '/w/enc/app' }
archive { '/w/p1': source => 'http://web.test:18080/hi', proxy_server => 'http://u:p@127.0.0.1:18080' }
archive { '/w/p2': source => "${w}/hi", proxy_server => 'http://127.0.0.1:18080/', proxy_type => 'http' }
archive { '/w/p3': source => 'http://web.test:18080/hi3', proxy_server => 'http://127.0.0.1' }
archive { '/w/p5': source => 'http://web.test:18080/hi5', proxy_server => 'web.test:18080', proxy_type => 'https' }
archive { '/w/insecure': source => 'https://web.test:18443/hi', allow_insecure => true }
archive { '/w/secure': source => 'https://web.test:18443/hi' }
archive { '/w/rel': source => "${w}/rel", username => 'a', password => 'p', cookie => 'a=b' }
