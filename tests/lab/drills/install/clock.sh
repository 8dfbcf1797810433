# With the clock in 1970 the message blames the clock, whether or not the node is enrolled.
#: only 7 because Debian 13's emulator is static, and so takes no false time
#: packages qemu-user faketime
#: manifest file { '/w/a': content => 'a' }
install_packages qemu-user faketime
# A static binary cannot be given a false time directly, but the emulator that runs it can.
in_1970() { faketime --exclude-monotonic '1970-01-02' qemu-x86_64 /usr/local/bin/puppet agent --test >/tmp/log 2>&1; [[ $? == 1 && ! -e /w/a ]]; }
in_1970 && logged 'clock \(1970.*is wrong' || fail "an enrolled node did not blame the clock"
rm -r $ssl
in_1970 && logged 'clock \(1970.*wrong' || fail "a new node did not blame the clock"
