# Each attribute makes the rule that the module makes, for both families, and the rule is then in sync.
#: no_ruby
#: net_admin
#: modules stdlib firewall
#: packages iptables ipset
#: before apt-get install -y --no-install-recommends iptables ipset >/dev/null 2>&1; ipset create a hash:ip; ipset create b hash:ip,port
#: inspect for tool in iptables ip6tables; do for table in filter nat mangle raw; do $tool -t $table -S; done; done
$older = $facts['os']['release']['major'] == '12'
$verdict = $older ? { true => 'action', false => 'jump' }
$v6 = $older ? { true => { provider => 'ip6tables' }, false => { protocol => 'IPv6' } }
$nat = { table => nat, chain => 'PREROUTING' }
$mangle = { table => mangle, chain => 'FORWARD' }
$raw = { table => raw, chain => 'PREROUTING', iniface => 'eth9' }
$own = $older ? {
  true => [
    { port => [7, '9-11'], source => 'localhost', destination => '0.0.0.0/0' },
    { dport => ['! 5', '! 6'], src_type => 'LOCAL', dst_type => 'UNICAST' },
    { jump => 'LOG', log_level => 'warn', limit => '3/min', burst => 5 },
    { proto => icmp, icmp => '3/4' },
    { jump => 'NFQUEUE', queue_bypass => true, queue_num => '3' },
  ],
  false => [
    { dport => ['! 5', '6'], state => ['! NEW', 'INVALID'], source => 'localhost', destination => '0.0.0.0/0' },
    { sport => 5, dport => '! 6-7', tcp_option => 1, src_type => ['LOCAL', '! BROADCAST'], dst_type => 'UNICAST' },
    { connlimit_upto => 3, length => '5:9', recent => '! rcheck', match_mark => '! 0x1/0xf' },
    { u32 => '0x4&0x1fff=0x0', month_days => [1, 3], week_days => ['Mon', 'Tue'], jump => 'NFLOG', nflog_size => 9 },
    $raw + { rpfilter => ['loose', 'invert'] },
    { chain => 'OUTPUT', cgroup => '1048577', string => 'a', string_algo => bm, string_to => 99, jump => 'return' },
  ],
}
$rules = $own + [
  { source => '10.1.2.3/255.0.0.0', destination => '! 192.0.2.1', iniface => '! eth+', $verdict => 'drop' },
  { proto => udp, sport => [1, '3-5'], dport => [53, 123], $verdict => 'reject', reject => 'icmp-host-prohibited' },
  { proto => '! udp', src_range => '10.0.0.1-10.0.0.9', dst_range => '10.0.1.1-10.0.1.9', pkttype => unicast },
  { tcp_flags => '! FIN,SYN,RST,ACK SYN', dport => 22, state => ['NEW', 'INVALID'], mss => '1:500' },
  { proto => all, ctstate => ['RELATED', 'ESTABLISHED'], ctproto => '6', ctstatus => ['EXPECTED', 'ASSURED'], ctexpire => '5:9', ctdir => 'REPLY' },
  { ctorigsrc => '10.0.0.1', ctorigdst => '10.0.0.0/8', ctreplsrc => '10.0.0.3', ctrepldst => '10.0.0.4' },
  { ctorigsrcport => '1:2', ctorigdstport => '3', ctreplsrcport => '! 4', ctrepldstport => '5' },
  { proto => icmp, icmp => 'echo-request', limit => '5/sec', burst => 9, length => '84' },
  { chain => 'OUTPUT', uid => 'root', gid => '! daemon', outiface => 'lo' },
  { recent => 'update', rseconds => 60, reap => true, rhitcount => 4, rttl => true, rname => 'ssh', mask => '255.255.255.0', rsource => true },
  { recent => 'set', rdest => true, mac_source => '0a:00:00:00:00:01', isfragment => true },
  { chain => 'FORWARD', physdev_in => 'a', physdev_out => 'b', physdev_is_bridged => true },
  { chain => 'FORWARD', physdev_is_in => true, physdev_is_out => true },
  { stat_mode => nth, stat_every => $older ? { true => '2', false => 2 }, stat_packet => 1, socket => true, ipsec_dir => 'in', ipsec_policy => 'ipsec' },
  { ipset => ['a src', '! b dst,dst'], match_mark => '0x1', connlimit_above => 3, connlimit_mask => 24 },
  { connmark => '0x2', string => 'GET /', string_algo => bm, string_from => 1 },
  { string_hex => '|f4 6d|', string_algo => kmp, bytecode => '4,48 0 0 9,21 0 1 6,6 0 0 1,6 0 0 0' },
  { time_start => '6:00', time_stop => '05:00:01', date_start => '2020-01-01T00:00:00', date_stop => '2030-01-01T00:00:00', kernel_timezone => true, time_contiguous => true },
  { hashlimit_name => 'a', hashlimit_upto => '5/sec', hashlimit_burst => 6, hashlimit_mode => 'srcip,dstip', hashlimit_srcmask => 24, hashlimit_dstmask => 16 },
  { hashlimit_name => 'b', hashlimit_above => '5/min', hashlimit_htable_size => 64, hashlimit_htable_max => 99, hashlimit_htable_expire => 5000, hashlimit_htable_gcinterval => 500 },
  { jump => 'LOG', log_prefix => '[a b]: ', log_level => 'info', log_uid => true, log_tcp_sequence => true, log_tcp_options => true, log_ip_options => true },
  { jump => 'NFLOG', nflog_group => 1, nflog_prefix => 'a b', nflog_threshold => 2 },
  $nat + { dport => 80, jump => 'DNAT', todest => '10.0.0.1:8080' },
  $nat + { dport => 81, jump => 'REDIRECT', toports => '8081', random => true },
  $nat + { jump => 'NETMAP', to => '10.0.0.0/24' },
  { table => nat, chain => 'POSTROUTING', outiface => 'eth9', jump => 'SNAT', tosource => '10.0.0.1' },
  { table => nat, chain => 'POSTROUTING', outiface => 'eth9', jump => 'MASQUERADE', random_fully => true },
  $mangle + { tcp_flags => 'SYN,RST SYN', jump => 'TCPMSS', set_mss => 1300 },
  $mangle + { tcp_flags => 'SYN,RST SYN', jump => 'TCPMSS', clamp_mss_to_pmtu => true },
  $mangle + { jump => 'DSCP', set_dscp => '0x01' },
  $mangle + { jump => 'DSCP', set_dscp_class => 'ef' },
  $mangle + { jump => 'MARK', set_mark => '16' },
  $mangle + { jump => 'TEE', gateway => '10.0.0.1' },
  $mangle + { jump => 'CHECKSUM', proto => udp, checksum_fill => true },
  $raw + { jump => 'CT', notrack => true },
  $raw + { jump => 'CT', helper => 'ftp', zone => 4 },
  $raw + { jump => 'NOTRACK' },
  $v6 + { proto => 'ipv6-icmp', icmp => 'neighbour-solicitation', hop_limit => '255', source => 'FE80::1/10', $verdict => 'accept' },
  $v6 + { isfirstfrag => true, match_mark => '0x1', mss => '5:9', $verdict => 'reject', reject => 'icmp6-adm-prohibited' },
  $v6 + { ishasmorefrags => true },
  $v6 + { islastfrag => true },
]
$rules.each |$index, $rule| { firewall { "${100 + $index} rule": * => $rule } }
