# Content is streamed in 16 MiB, and a KILL while it is written leaves the old file and nothing that the next run does not clear.
#: manifest file { '/w/d/copy': source => 'http://127.0.0.1:18080/large' }
mkdir /w/d /w/www; truncate -s 300M /w/www/large; echo old >/w/d/copy; touch -d yesterday /w/d/copy
cd /w/www || exit; touch /tmp/hold
setsid -f /usr/bin/python3 -c "
import http.server as h, os, time
class A(h.SimpleHTTPRequestHandler):
    def copyfile(s, source, out):
        out.write(source.read(4 << 20))
        while os.path.exists('/tmp/hold'): time.sleep(0.1)
        super().copyfile(source, out)
h.ThreadingHTTPServer(('127.0.0.1', 18080), A).serve_forever()" &>/dev/null
await 30 listening 18080
half_written() { [[ $(find /w/d -name '.poppet-*.tmp' -size +1M) ]]; }
start --test
await 60 half_written || fail "it was never seen writing"
worker=$(pgrep -P $agent)
kill -STOP $agent; kill -9 $worker $agent; await 10 gone $worker
half_written || fail "it was not killed while writing"
[[ $(cat /w/d/copy) == old ]] || fail "the old content was harmed"
rm /tmp/hold
(ulimit -d 16384 && run 2) || exit 1
cmp /w/www/large /w/d/copy && [[ $(ls -A /w/d) == copy ]] || fail "the copy differs, or a temporary file is left"
