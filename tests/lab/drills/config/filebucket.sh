# `filebucket` prints what the Ruby command prints, on a bucket that both agents wrote and on the server's.
export TZ=AAA-2
cd /w || exit
ruby() { /usr/bin/puppet filebucket "$@"; }
ours() { puppet filebucket "$@"; }
sum() { "${2:-sha256}sum" <"$1" | cut -d' ' -f1; }
# A diff's first lines may name temporary files.
told() { "$@" 2>>/tmp/log | sed -E '/^(---|\+\+\+) /d'; echo "code ${PIPESTATUS[0]}"; }
alike() { told ruby "$@" >/tmp/rubys; told ours "$@" >/tmp/ours; cmp -s /tmp/rubys /tmp/ours || fail "filebucket $*: $(diff -a /tmp/rubys /tmp/ours | head -8 | cat -v | cut -c-150)"; }
printf 'a\n%s\n' $node >one; printf 'b\n%s\n' $node >'two é%'; head -c 200K /dev/urandom >raw; echo old >legacy
one=$(sum one) two=$(sum 'two é%') raw=$(sum raw)

ours -l backup raw >>/tmp/log && ruby -l backup legacy --digest_algorithm md5 >>/tmp/log || fail "no backup"
alike -l backup one missing 'two é%'
touch -d '2020-05-11 09:30:00' $cache/clientbucket/?/?/?/?/?/?/?/?/$one/paths
alike --local list; [[ $(wc -l </tmp/ours) == 5 ]] || fail "the list lacks a file"
alike -b $cache/clientbucket list -f 2020-05-11 -t '2020-05-11 09:30'; grep -qx "$one 2020-05-11 09:30:00 /w/one" /tmp/ours || fail "the dates are not local"
ours -l get $raw | cmp - raw || fail "the content is wrong"
alike -l diff $one $two; grep -qx +b /tmp/ours || fail "there is no diff"
ours -l restore back "$(sum legacy md5)" && cmp back legacy || fail "an MD5 sum was not restored"

ours -r -s localhost backup raw one 'two é%' >>/tmp/log || fail "no backup on the server"
rm -r $cache/clientbucket
alike --server localhost get $raw
alike diff $one 'two é%'; grep -qx +b /tmp/ours || fail "there is no diff"
ours diff $one $two | grep -qx +b || fail "two of the server's sums were not compared"
alike get "${one//?/0}"
ruby restore rubys $two && ours restore ours $two && cmp ours 'two é%' && [[ $(stat -c %a ours) == $(stat -c %a rubys) ]] || fail "the restored files differ"
chown daemon:bin ours; chmod 400 ours
ours restore ours $one 2>>/tmp/log && cmp ours one && [[ $(stat -c %U:%G:%a ours) == daemon:bin:400 ]] || fail "the file lost its owner or mode"
ln -s /w/ours planted; chown -h nobody planted
! ours restore planted $two 2>>/tmp/log && cmp ours one && logged "the link 'planted' belongs to" || fail "another user's link was followed"
ours -l get $two | cmp - 'two é%' || fail "the old content was lost"
