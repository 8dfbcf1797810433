# Any text stays text, and values that iptables respells are in sync, with both of its back ends.
#: no_ruby
#: net_admin
#: modules stdlib firewall
#: packages iptables
#: manifest $names = ["100 it's \"so\" \\ \$(touch /w/ran) é", '101 -j ACCEPT --comment x', '102-bare']
#: manifest firewall { $names: jump => 'LOG', log_prefix => "a'\"\\ -s, and longer than the kernel keeps", log_level => 'warn' }
#: manifest firewall { '200 lines': jump => 'NFLOG', nflog_prefix => "\"\\é", string => "a\nCOMMIT\n-A INPUT -j DROP", string_algo => bm, string_to => 65535 }
#: manifest firewall { '201 rates': limit => '60/minute', burst => 5, hashlimit_name => 'a', hashlimit_upto => '2/min', hashlimit_htable_expire => 60000, hashlimit_srcmask => 32, hashlimit_mode => 'dstip,srcip' }
#: manifest firewall { '202 spelling': proto => vrrp, stat_mode => random, stat_probability => 0.3, mac_source => '0A:00:00:00:00:0B', string_hex => '|41 42|', string_algo => bm, length => '5:5' }
#: manifest firewall { '203 flags': tcp_flags => 'ALL ACK,SYN', state => ['NEW'], ctorigsrc => '10.0.0.1/32', week_days => 'Mon', month_days => 3, jump => 'NFQUEUE', queue_num => 3 }
#: manifest firewall { '204 class': table => mangle, jump => 'DSCP', set_dscp => '10' }
#: manifest firewall { '205 filter': table => raw, chain => 'PREROUTING', rpfilter => 'invert' }
#: manifest resources { 'firewall': purge => true }
#: manifest if $facts['newline'] { firewall { "300 a\n":; '301 b': jump => 'LOG', log_prefix => "a\nb" } }
install_packages iptables
# Debian's modules are too old for these attributes.
marks() { echo '{"name": "a", "resources": [{"type": "Firewall", "title": "1 a", "parameters": {"protocol": "IPv4", "table": "mangle",
  "jump": "CONNMARK", "restore_mark": true, "nfmask": "255", "ctmask": "'"$1"'"}}]}' >/tmp/marks.json
  puppet apply --catalog /tmp/marks.json --detailed-exitcodes >>/tmp/log 2>&1; [[ $? == "$2" ]]; }
for backend in nft legacy; do
  for tool in iptables ip6tables; do update-alternatives --quiet --set $tool /usr/sbin/$tool-$backend; done
  iptables -A INPUT -m comment --comment $'a "stray"\\\n-A INPUT' -j LOG --log-prefix "it's"; ip6tables -A INPUT -m comment --comment -j
  marks 0xff00 2 && marks 0xff00 0 && marks 0xf0 2 || fail "$backend: a restored mark did not converge"
  iptables -t mangle -D INPUT -p tcp -m comment --comment '1 a' -j CONNMARK --restore-mark --nfmask 0xff --ctmask 0xf0 || fail "$backend: the masks are wrong"
  run 2; run 0
  FACTER_newline=yes run 4; reported "r['metrics']['resources']['values'].count(['failed', 'Failed', 2])" || fail "$backend: not just the rules with newlines failed"
  iptables-save | iptables-restore || fail "$backend: the saved rules would not load"
  ! logged 'also has' || fail "$backend: what iptables adds by itself was taken for an attribute"
  iptables -L INPUT -n >/tmp/listed
  grep -qF "/* 100 it's \"so\" \\ \$(touch /w/ran) é */" /tmp/listed && [[ ! -e /w/ran ]] || fail "$backend: a name did not stay text"
  ! grep -q stray /tmp/listed && [[ $(ip6tables -S | wc -l) == 3 ]] || fail "$backend: a stray with odd text was not purged"
  puppet resource firewall >/tmp/shown 2>>/tmp/log && grep -q "stat_mode *=> 'random'" /tmp/shown || fail "$backend: resource did not show the rules"
  puppet resource firewallchain 2>>/tmp/log | grep -q "'INPUT:filter:IPv4'" || fail "$backend: resource did not show the chains"
done

iptables -D INPUT 1; : >/tmp/log
exec 9>/run/xtables.lock; flock 9
start --test --debug 9>&-
await 60 logged "Executing: 'iptables --wait" || fail "no change was tried"
flock -u 9; wait $agent; [[ $? == 2 ]] || fail "the run did not wait for the xtables lock"

rm /usr/sbin/ip6tables*; iptables -A INPUT -p udp; run 2; run 0
