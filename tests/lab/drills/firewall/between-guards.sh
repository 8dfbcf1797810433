# What a guard does to the rules is seen with either back end, and iptables-nft is not asked after one that does nothing.
#: no_ruby
#: net_admin
#: modules stdlib firewall
#: packages iptables strace
#: manifest range(100, 119).each |$n| { firewall { "${n} rule": dport => $n } -> exec { "guard ${n}": command => '/bin/false', unless => "/bin/sh /tmp/guard ${n}" } }
install_packages iptables strace
: >/tmp/guard
run 2
strace -fo /tmp/calls -e trace=execve puppet agent --test >>/tmp/log 2>&1 || fail "the second run changed something"
reads=$(grep -c 'execve("[^"]*/iptables-save".* = 0' /tmp/calls)
((reads == 1)) || fail "the tables were read $reads times"

ours() { iptables -S INPUT | grep -c '1[0-9][0-9] rule'; }
echo '[ $1 != 105 ] || /usr/sbin/iptables -D INPUT 11' >/tmp/guard
run 2; [[ $(ours) == 20 ]] || fail "the rule that a guard deleted was not put back"

echo '[ $1 != 105 ] || update-alternatives --set iptables /usr/sbin/iptables-legacy' >/tmp/guard
run 2; [[ $(ours) == 14 ]] || fail "after a guard chose the other back end, it has $(ours) rules"
