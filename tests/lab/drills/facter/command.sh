# Under the name facter, the agent prints what Facter prints and exits as it does.
#: manifest file { '/w/out': content => $facts['asked'] }
mkdir -p /w/bin /w/first /w/second /w/ruby $cache/facts.d $cache/lib/facter /etc/facter/facts.d
ln -s "$(command -v puppet)" /w/bin/facter
cat >/w/first/a.json <<'JSON'
{"text": "a \"q\" b\\n c,", "lines": "x\ny,\n  z", "quoted": "\"q\"", "a.b": "dotted", "off": false, "Up": "u", "twice": "first",
 "list": ["a", 1, {"z": 1, "b": []}],
 "hash": {"z": {}, "k\"q": "v\": w", "a.b": 1.5e20, "n": null, "on": "12", "e": "", "f": "1.2.3", "g": "-", "t": "a true b: c",
  "neg": -1, "fl": -1.5, "t2": "true", "u": "é/x", "o": "0123", "in": [["a"], []], "/": "C:\\dir",
  "long": "aaa bbb ccc ddd eee fff ggg hhh iii jjj kkk lll mmm nnn ooo ppp qqq rrr sss ttt uuu vvv"}}
JSON
echo twice=second >/w/second/a.txt; echo local=1 >/etc/facter/facts.d/a.txt; echo synced=1 >$cache/facts.d/a.txt
echo "Facter.add(:own) { setcode { [Facter.value('os.name'), Facter.value(:puppetversion)] } }" >/w/ruby/own.rb
echo "Facter.add(:plugin) { setcode { Puppet[:certname] } }" >$cache/lib/facter/plugin.rb
export FACTER_variable=set
# Facter 4.3 has fewer of these than 4.10, and others change by the moment.
echo 'facts.blocklist: [EC2, az_metadata, gce, cloud, "file system", memory, uptime, load_average, processor, networking, hypervisors,
  facterversion, disks, "desktop management interface", productversion]' >/w/steady.conf

same() { local want got; want=$(/usr/bin/facter "$@" 2>/dev/null; echo "exit $?"); got=$(/w/bin/facter "$@" 2>>/tmp/log; echo "exit $?")
  [[ $got == "$want" ]] || fail "facter $*: $(diff <(echo "$want") <(echo "$got") | head -20)"; }
sites=(--external-dir /w/first --external-dir /w/second)
same -c /w/steady.conf "${sites[@]}" --show-legacy
same -c /w/steady.conf "${sites[@]}" --yaml
same -c /w/steady.conf "${sites[@]}" -j --no-ruby
same -c /w/steady.conf "${sites[@]}" --hocon
same "${sites[@]}" text lines quoted list list.2 list.9 a.b 'hash."a.b"' Up up twice none os.none xen osfamily variable local augeas \
  networking.interfaces.lo.bindings
same "${sites[@]}" hash
same "${sites[@]}" text
same --json xen
same --strict none kernel
same --no-external-facts local variable
same --custom-dir /w/ruby own plugin synced
same -p plugin synced local puppetversion.none clientcert
echo a: 1 >/w/second/a.yml; printf '#!/bin/none\n' >/w/second/broken; printf '#!/bin/sh\necho region=north\n' >/w/second/cloud
chmod +x /w/second/{broken,cloud}
same "${sites[@]}" region sshdsakey sshfp_dsa

# Neither kind of fact starts itself again.
printf '#!/bin/sh\necho x >>/w/runs; echo "asked=$(/w/bin/facter kernel)"\n' >/etc/facter/facts.d/asks; chmod +x /etc/facter/facts.d/asks
[[ $(/w/bin/facter asked) == Linux && $(puppet facts show asked --value-only) == Linux && $(wc -l </w/runs) == 2 ]] || fail "the external fact"
run 2; [[ $(cat /w/out) == Linux && $(wc -l </w/runs) == 3 ]] || fail "the external fact in a run"
echo "Facter.add(:again) { setcode '/w/bin/facter kernel' }" >/w/ruby/own.rb
[[ $(FACTERLIB=/w/ruby timeout 120 /w/bin/facter again) == Linux ]] || fail "the Ruby fact"
echo '[main' >>$conf
[[ $(/w/bin/facter kernel 2>>/tmp/log) == Linux ]] || fail "a faulty puppet.conf cost the answer"
