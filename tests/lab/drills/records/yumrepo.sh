# Repositories are edited where they are, created, moved and purged. The server has no such type, so this uses apply.
mkdir /w/repos; cd /w/repos || exit
printf '[main]\nreposdir = /w/missing, /w/repos\n' >/etc/yum.conf
printf '# vendor\n[base]\nname = Base\nenabled = 1\ncountme=1\ncost=5\n\n# about stray\n[stray]\nname=S\n[moved]\nname=M\n' >vendor.repo
printf '[gone]\nname=G\n' >gone.repo; chmod 600 vendor.repo
cat >/w/catalog.json <<'END'
{"resources": [
 {"type": "Resources", "title": "yumrepo", "parameters": {"purge": true}},
 {"type": "Yumrepo", "title": "base", "parameters": {"descr": "Base", "enabled": false, "cost": "absent", "retries": 3, "password": "hunter2"}},
 {"type": "Yumrepo", "title": "moved", "parameters": {"target": "other", "priority": 5}},
 {"type": "Yumrepo", "title": "new", "parameters": {"descr": "New", "baseurl": "file:///a\nfile:///b", "gpgcheck": 1}}]}
END
apply() { puppet apply --detailed-exitcodes --catalog /w/catalog.json >>/tmp/log 2>&1; [[ $? == "$1" ]] || fail "the exit code is not $1"; }
has() { cmp -s "$1" <(printf '%b' "$2") || fail "$1 holds: $(tr '\n' '|' <"$1")"; }
apply 2
has vendor.repo '# vendor\n[base]\nname = Base\nenabled=False\ncountme=1\nretries=3\npassword=hunter2\n\n# about stray\n'
has other.repo '[moved]\nname=M\npriority=5\n'
has new.repo '[new]\nname=New\nbaseurl=file:///a\n  file:///b\ngpgcheck=1\n'
has /etc/yum.conf '[main]\nreposdir = /w/missing, /w/repos\n'
[[ ! -e gone.repo ]] || fail "a file with no section was left"
[[ $(stat -c %a vendor.repo new.repo | xargs) == '600 644' ]] || fail "a mode is wrong"
logged "Yumrepo\[base\]/password" && ! logged hunter2 || fail "the password was shown"
logged "defined 'retries' as 3$" || fail "a number was not shown as one"
apply 0
