# A template that walks a fact depends on its order: sorted on 8, but for hashes in arrays, and as written on 7.
#: before mkdir -p /etc/facter/facts.d; echo '{"site": {"b": {"z": 1, "Y": 2}, "a": [{"d": 1, "c": 2}], "10": 1, "9": 2}}' >/etc/facter/facts.d/site.json
file { '/w/site': content => String($facts['site']) }
# Only on 8, which sends no legacy fact: Facter 4.3 leaves its own facts in no steady order.
if $facts['osfamily'] == undef {
  file { '/w/core': content => String([$facts['networking'], $facts['os'], $facts['identity'], $facts['load_averages'].keys]) }
}
