# Repositories that git works on for another owner. Debian's module lacks these attributes, so this uses apply.
export GIT_{AUTHOR,COMMITTER}_{NAME=lab,EMAIL=lab@lab.test} GIT_CONFIG_SYSTEM=/etc/gitconfig
git config --system protocol.file.allow always
commit() { echo "$2" >"$1/f" && git -C "$1" add . && git -C "$1" commit -qm "$2"; }
git init -qb main /w/lib; commit /w/lib 1; git init -qb main /w/origin; git -C /w/origin submodule -q add /w/lib; commit /w/origin 1
install -d -o daemon /w/theirs; git clone -q --no-hardlinks /w/lib /w/theirs/origin; chown -R daemon /w/theirs
cat >/w/catalog.json <<'END'
{"resources": [
 {"type": "Vcsrepo", "title": "/w/site", "parameters": {"ensure": "latest", "source": "/w/origin", "owner": "daemon", "safe_directory": true, "umask": "027"}},
 {"type": "Vcsrepo", "title": "/w/theirs/copy", "parameters": {"ensure": "present", "source": "/w/theirs/origin", "user": "daemon", "owner": "bin", "safe_directory": true}},
 {"type": "Vcsrepo", "title": "/w/empty", "parameters": {"ensure": "present", "umask": "077"}}]}
END
apply() { puppet apply --detailed-exitcodes --catalog /w/catalog.json >>/tmp/log 2>&1; [[ $? == "$1" ]] || fail "the exit code is not $1"; }
apply 2; apply 0
[[ $(git config --system --get-all safe.directory | xargs) == '/w/site /w/theirs/copy' ]] || fail "the safe folders are wrong"
[[ $(stat -c %a /w/empty /etc/gitconfig | xargs) == '700 644' ]] || fail "umask was not kept to the repository"
[[ $(stat -c %U /w/site/f /w/theirs/copy/f | xargs) == 'daemon bin' ]] || fail "the owners are wrong"
commit /w/lib 2; git -C /w/origin/lib pull -q; commit /w/origin 2
apply 2; apply 0
[[ $(cat /w/site/lib/f) == 2 && $(stat -c '%U %a' /w/site/lib/f) == 'daemon 640' ]] || fail "the submodule did not follow"

# owner alone is enough, as in the module's release, also for a repository that is not listed yet.
git config --system --unset-all safe.directory
cat >/w/catalog.json <<'END'
{"resources": [
 {"type": "Vcsrepo", "title": "/w/site", "parameters": {"ensure": "latest", "source": "/w/origin", "owner": "daemon"}},
 {"type": "Vcsrepo", "title": "/w/pinned", "parameters": {"source": "/w/lib", "revision": "main", "owner": "daemon", "safe_directory": false}},
 {"type": "Vcsrepo", "title": "/w/spared", "parameters": {"source": "/w/origin", "revision": "main", "owner": "daemon", "group": "bin", "excludes": ["li"]}},
 {"type": "Vcsrepo", "title": "/w/theirs/own", "parameters": {"source": "/w/theirs/origin", "revision": "main", "user": "daemon", "owner": "daemon"}}]}
END
listed() { [[ $(git config --system --get-all safe.directory | xargs) == "$1" ]] || fail "the safe folders are not: $1"; }
apply 2; apply 0; listed '/w/site /w/pinned /w/spared'
logged 'even with safe_directory => false' || fail "false was overruled quietly"
[[ $(stat -c %U:%G /w/spared/{,.git,lib,f} | xargs) == 'root:root root:root root:root daemon:bin' ]] || fail "excludes spared the wrong paths"
commit /w/origin 3; chown root /w/spared/f
apply 2; apply 0; listed '/w/site /w/pinned /w/spared'
[[ $(cat /w/site/f) == 3 && $(stat -c %U /w/{site,spared}/f | xargs) == 'daemon daemon' ]] || fail "the third run did not follow"

# Before 2.38, git took safe.directory only from its files.
git config --system --unset-all safe.directory
printf '#!/bin/sh\nunset GIT_CONFIG_PARAMETERS\nexec /usr/bin/git "$@"\n' >/usr/local/bin/git; chmod +x /usr/local/bin/git
apply 2; apply 0; listed '/w/site /w/pinned /w/spared'
puppet resource vcsrepo /w/pinned ensure=absent >>/tmp/log 2>&1; listed '/w/site /w/spared'
