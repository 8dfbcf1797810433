# git, as root, runs an owner's hooks and commands only where the manifest trusts the owner.
export GIT_{AUTHOR,COMMITTER}_{NAME=lab,EMAIL=lab@lab.test} GIT_CONFIG_SYSTEM=/etc/gitconfig
git config --system protocol.file.allow always
commit() { echo "$2" >"$1/f" && git -C "$1" add . && git -C "$1" commit -qm "$2"; }
advance() { commit /w/lib "$1"; git -C /w/origin/deps/lib pull -q; commit /w/origin "$1"; }
git init -qb main /w/lib; commit /w/lib 1; git init -qb main /w/origin; git -C /w/origin submodule -q add /w/lib deps/lib; commit /w/origin 1
site='/w/a.(b)+'
apply() {
  echo '{"resources": [{"type": "Vcsrepo", "title": "'$site'", "parameters": {"ensure": "latest", "source": "/w/origin", "owner": "daemon"'"${2-}"'}}]}' >/w/catalog.json
  puppet apply --detailed-exitcodes --catalog /w/catalog.json >>/tmp/log 2>&1; [[ $? == "$1" ]] || fail "the exit code is not $1"
}
configure() { git config --file "$site/.git/$1" "${@:2}"; chown daemon "$site/.git/$1"; }
printf '#!/bin/sh\ntouch /w/ran\n' >/w/mark; chmod +x /w/mark
apply 2

for hook in {.,modules/deps/lib}/hooks/{post-checkout,reference-transaction}; do install -o daemon /w/mark "$site/.git/$hook"; done
configure config core.fsmonitor /w/mark; configure config credential.helper store; configure config user.name someone
advance 2; apply 2; apply 0
[[ $(cat "$site"/{,deps/lib/}f | xargs) == '2 2' ]] || fail "the repository did not follow"
[[ ! -e /w/ran ]] || fail "a hook ran"
logged 'hooks are not run' || fail "the hook was passed over quietly"

advance 3
for each in 'config remote.origin.uploadpack' 'config core.sshCommand' 'config include.path' 'modules/deps/lib/config filter.x.smudge'; do
  configure $each /w/mark; apply 4; configure ${each% *} --unset ${each#* }
done
[[ ! -e /w/ran ]] || fail "a command ran"
logged "setting 'smudge' can make git run a command" || fail "the setting is not named"

apply 2 ', "safe_directory": true'
[[ -e /w/ran ]] || fail "a trusted owner's hook did not run"

git config --system --add safe.directory /w/axbb
puppet resource vcsrepo "$site" ensure=absent >>/tmp/log 2>&1
[[ $(git config --system --get-all safe.directory) == /w/axbb ]] || fail "the wrong path left the safe folders"
