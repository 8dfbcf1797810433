# Debian's scripts are really disabled, and other distributions get their own default provider.
#: manifest if $facts['os']['name'] == 'Debian' { service { 'lab': enable => false } }
#: manifest else { service { 'lab': ensure => running, enable => true, pattern => 'sleep 4646' } }
cat >/etc/init.d/lab <<'SCRIPT'
#!/bin/sh
### BEGIN INIT INFO
# Provides: lab
# Required-Start:
# Required-Stop:
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
case $1 in
  start) setsid -f sleep 4646 >/dev/null 2>&1; touch /w/up;;
  status) test -e /w/up;;
  enable) touch /w/enabled;;
  enabled) test -e /w/enabled;;
esac
SCRIPT
chmod +x /etc/init.d/lab; update-rc.d lab defaults
[[ -L /etc/rc2.d/S01lab ]] || fail "the script was not enabled to begin with"
provider() { reported "r['resource_statuses']['Service[lab]']['provider_used'] == '$1'" || fail "the provider was not $1"; }
run 2; run 0; provider debian
[[ -L /etc/rc2.d/K01lab ]] || fail "the script was not disabled"

rm /etc/debian_version /etc/os-release /usr/lib/os-release /usr/sbin/invoke-rc.d
printf 'ID=poky\nNAME=Poky\nVERSION_ID=5.0\n' >/etc/os-release
run 2; run 0; provider init
logged 'enable has no effect' || fail "enable was ignored in silence"

pid=$(pgrep -f '^sleep 4646'); kill $pid; await 10 gone $pid; rm -f /w/enabled
printf 'ID=openwrt\nNAME=OpenWrt\nVERSION_ID=23.05.0\n' >/etc/os-release
echo "DISTRIB_ID='OpenWrt'" >/etc/openwrt_release
run 2; run 0; provider openwrt
[[ -e /w/enabled ]] && pgrep -f '^sleep 4646' >/dev/null || fail "the script was not started and enabled"
