# Sensitive download_options work with the real curl, and are not among its arguments.
#: modules archive
#: packages curl
#: manifest archive { '/w/a': source => 'http://127.0.0.1:18080/a', download_options => ['-kL', '--header', Sensitive('Token: "hush"'), '-Ame/1'] }
install_packages curl
setsid -f /usr/bin/python3 -c "
import http.server as h, subprocess
class A(h.BaseHTTPRequestHandler):
    def do_GET(s):
        subprocess.run('pgrep -ax curl >/tmp/arguments', shell=True)
        s.send_response(200); s.end_headers(); s.wfile.write((s.headers['Token'] + s.headers['User-Agent']).encode())
h.HTTPServer(('127.0.0.1', 18080), A).serve_forever()" &>/dev/null
await_port 18080
run 2 --debug
[[ $(cat /w/a) == '"hush"me/1' ]] || fail "curl sent $(cat /w/a)"
grep -q curl /tmp/arguments || fail "curl was not seen"
! grep -q hush /tmp/arguments /tmp/log $report || fail "the token is in $(grep -l hush /tmp/arguments /tmp/log $report)"
