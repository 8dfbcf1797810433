# A file that something keeps changing is repaired ever less often, with a warning; others are not held up, and it ends up right.
#: manifest file { ['/w/fought', '/w/calm']: content => 'right' }
setting 'watch = true'; daemon; await 90 logged 'Watching [1-9]' || fail "no first run"
(while [[ ! -e /w/truce ]]; do echo junk >/w/fought; sleep 0.05; done) & fighter=$!
await 120 logged 'warning.*keeps changing /w/fought' || fail "no warning"
repairs() { grep -c 'fought\]/content' /tmp/log; }
since=$SECONDS before=$(repairs)
for _ in 1 2 3 4; do echo junk >/w/calm; await 30 grep -qx right /w/calm || fail "the other file was held up"; done
touch /w/truce; wait $fighter
# The rests double from two seconds.
((2 ** ($(repairs) - before) <= SECONDS - since + 4)) || fail "$(($(repairs) - before)) more repairs in $((SECONDS - since)) s"
await 120 grep -qx right /w/fought || fail "it was not repaired in the end"
[[ $(grep -c 'keeps changing' /tmp/log) == 1 ]] || fail "more than one warning"
