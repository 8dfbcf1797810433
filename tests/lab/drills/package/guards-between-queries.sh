# Guards do not make apt's candidates or rpm's list be asked for again, but what a guard does to either is seen. dnf takes a batch.
#: packages rpm dnf createrepo-c strace
#: manifest ['bash', 'dash', 'grep', 'gzip', 'sed'].each |$name| {
#: manifest   package { $name: ensure => latest } package { "r${name}": provider => dnf }
#: manifest   exec { $name: command => '/bin/false', unless => '/bin/true' } }
#: manifest exec { 'guarded': command => '/bin/false', unless => '/bin/sh /tmp/guard' }
#: manifest package { 'lab-hello': ensure => latest } package { ['one', 'two']: provider => dnf }
install_packages rpm dnf createrepo-c strace; dpkg -i $state/repo/lab-hello_1.0_all.deb >/dev/null
rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*; echo "deb [trusted=yes] file:$state/repo ./" >/etc/apt/sources.list; apt-get -qq update 2>/dev/null
mkdir -p /etc/rpm /etc/yum.repos.d /etc/dnf/vars /tmp/r; echo 9 >/etc/dnf/vars/releasever
printf '%%_dbpath /var/cache/rpmdb\n%%_rpmdir /tmp/r\n%%_topdir /tmp/top\n' >/etc/rpm/macros
for name in rbash rdash rgrep rgzip rsed one two; do
  printf 'Name: %s\nVersion: 1\nRelease: 1\nSummary: s\nLicense: l\nBuildArch: noarch\n%%description\n%%files\n' $name >/tmp/s
  rpmbuild -bb /tmp/s >/dev/null 2>&1
done
createrepo_c /tmp/r >/dev/null; printf '[lab]\nname=lab\nbaseurl=file:///tmp/r\ngpgcheck=0\n' >/etc/yum.repos.d/lab.repo
rpm -i /tmp/r/noarch/*.rpm 2>/dev/null
printf 'Package: *\nPin: release a=now\nPin-Priority: 990\n' >/etc/apt/preferences.d/stay; : >/tmp/guard
run 0
traced() { strace -f -s 200 -o /tmp/trace -e trace=execve puppet agent --test --use_cached_catalog --batch_packages >/tmp/log 2>&1; }
calls() { grep -c "$1" /tmp/trace; }
traced || fail "the converged run was not clean"
[[ $(calls '"policy"') == 1 && $(calls '"-qa"') == 1 ]] || fail "$(calls '"policy"') calls for candidates, and $(calls '"-qa"') for rpm's list"

printf 'rm /etc/apt/preferences.d/stay; /usr/bin/rpm -e one two\n' >/tmp/guard; traced
logged 'Package\[lab-hello\]/ensure: ensure changed' || fail "the pin that the guard lifted was not seen"
[[ $(grep -cE 'Package\[(one|two)\]/ensure: created' /tmp/log) == 2 ]] || fail "the packages that the guard removed were not seen"
[[ $(calls '"install", "one", "two"') == 1 ]] || fail "dnf did not get both in one call"
