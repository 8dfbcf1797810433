# Sensitive URLs and options work, and reach no tool's arguments. dnf takes a repository's key to see what is latest.
#: packages rpm dnf createrepo-c gnupg
#: manifest $url = 'http://ann:hunter2@127.0.0.1:8200'
#: manifest package { 'lab-other': install_options => ['-o', Sensitive('DPkg::Post-Invoke::=touch /w/hunter2')] }
#: manifest package { 'lab-mta': provider => dpkg, source => Sensitive("${url}/mta.deb") }
#: manifest package { 'a': provider => rpm, source => Sensitive("${url}/noarch/a-1-1.noarch.rpm") }
#: manifest package { 'b': provider => dnf, ensure => latest, install_options => Sensitive(["--repofrompath=own,${url}", '--nogpgcheck']) }
#: manifest package { 'c': provider => dnf, ensure => latest, install_options => ['--enablerepo=signed', Sensitive('--setopt=password=hunter2'), '--setopt=username=ann'] }
#: manifest package { 'laba': provider => pip3, ensure => latest, install_options => [{ '--index-url' => Sensitive("${url}/simple") }] }
#: manifest package { 'labb': provider => pip3, install_options => ['--no-index', '-f', Sensitive("${url}/simple/labb/")] }
#: manifest package { 'labc': provider => pip3, source => Sensitive("${url}/simple/labc/labc-1-py3-none-any.whl") }
install_packages rpm dnf createrepo-c gnupg
rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*; echo "deb [trusted=yes] file:$state/repo ./" >/etc/apt/sources.list; apt-get -qq update
mkdir -p /etc/rpm /etc/yum.repos.d /etc/dnf/vars /tmp/r; echo 9 >/etc/dnf/vars/releasever; cd /tmp/r || exit
printf '%%_dbpath /var/cache/rpmdb\n%%_rpmdir /tmp/r\n%%_topdir /tmp/top\n' >/etc/rpm/macros
build() { printf 'Name: %s\nVersion: %s\nRelease: 1\nSummary: s\nLicense: l\nBuildArch: noarch\n%%description\n%%files\n' "$@" >/tmp/s; rpmbuild -bb /tmp/s; }
wheel() { d=$1-1.dist-info; mkdir -p $d simple/$1; printf 'Metadata-Version: 2.1\nName: %s\nVersion: 1\n' $1 >$d/METADATA
  printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >$d/WHEEL; : >$d/RECORD; python3 -m zipfile -c simple/$1/$1-1-py3-none-any.whl $d; }
{ build a 1; for n in b c; do build $n 1; build $n 2; done; rpm -i noarch/[bc]-1*; createrepo_c .
  gpg --batch --passphrase '' --quick-gen-key lab@lab.test rsa2048; gpg -a --export >/tmp/key; gpg -ab repodata/repomd.xml
  for n in laba labb labc; do wheel $n; done; cp "$state/repo/lab-mta_1.0_all.deb" mta.deb; } &>/tmp/setup
printf '[signed]\nname=s\nenabled=0\nbaseurl=http://127.0.0.1:8200\ngpgcheck=0\nrepo_gpgcheck=1\ngpgkey=file:///tmp/key\n' >/etc/yum.repos.d/lab.repo
printf '[global]\nbreak-system-packages = yes\n' >/etc/pip.conf
setsid -f python3 -c "
import base64, http.server as h
class A(h.SimpleHTTPRequestHandler):
    def do_GET(s):
        if s.headers['Authorization'] == 'Basic ' + base64.b64encode(b'ann:hunter2').decode(): return super().do_GET()
        s.send_response(401); s.send_header('WWW-Authenticate', 'Basic realm=lab'); s.end_headers()
h.ThreadingHTTPServer(('127.0.0.1', 8200), A).serve_forever()" &>/dev/null
await_port 8200
for tool in apt-get dpkg rpm dnf pip3; do
  printf '#!/bin/sh\necho %s "$@" >>/w/calls\nexec %s "$@"\n' $tool "$(type -P $tool)" >/usr/local/sbin/$tool; chmod +x /usr/local/sbin/$tool
done
limit=300; run 2; run 0
[[ $(rpm -qa | sort | xargs) == 'a-1-1.noarch b-2-1.noarch c-2-1.noarch' && -e /w/hunter2 ]] || fail "an option or a source had no effect"
[[ $(cut -d' ' -f1 /w/calls | sort -u | xargs) == 'apt-get dnf dpkg pip3 rpm' ]] || fail "the tools' arguments were not recorded"
! grep -E 'hunter2|8200' /w/calls >/tmp/shown || fail "a secret was an argument: $(head -1 /tmp/shown)"
