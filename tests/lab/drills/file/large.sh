# Content is streamed in 16 MiB, and a KILL while it is written leaves the old file and nothing that the next run does not clear.
#: manifest file { '/w/d/copy': source => 'http://127.0.0.1:18080/large' }
mkdir /w/d /w/www; truncate -s 300M /w/www/large; echo old >/w/d/copy; touch -d yesterday /w/d/copy
setsid -f /usr/bin/python3 -m http.server -b 127.0.0.1 -d /w/www 18080 &>/dev/null
await 10 listening 18080
start --test
until [[ $(find /w/d -name '.poppet-*' -size +1M) ]]; do gone $agent && fail "it was never seen writing"; done
kill -9 $(pgrep -P $agent) $agent; wait $agent
[[ $(ls -A /w/d) == *.tmp* ]] || fail "it was not killed while writing"
[[ $(cat /w/d/copy) == old ]] || fail "the old content was harmed"
(ulimit -d 16384; run 2) || exit 1
cmp /w/www/large /w/d/copy && [[ $(ls -A /w/d) == copy ]] || fail "the copy differs, or a temporary file is left"
