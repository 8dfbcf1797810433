# The installed Ruby agent is followed; so is the one that last ran, once it is gone; and the first run's choice stays.
#: manifest file { '/w/family': content => "is ${facts['osfamily']}" }
release=$(/usr/bin/puppet --version | cut -d. -f1)
follows() { [[ $(puppet config print follow_puppet) == "$1" ]] || fail "$2, Puppet $1 is not followed"; }
summary=$(puppet config print lastrunfile)

follows $release "with the Ruby agent installed"
mv /usr/bin/ruby /tmp
follows 7 "with no Ruby agent"

for command in 'apply --environment production -e notice(1)' 'agent --test'; do
  rm -f $summary; mv /tmp/ruby /usr/bin
  /usr/bin/puppet $command >>/tmp/log 2>&1
  mv /usr/bin/ruby /tmp
  follows $release "after Ruby's puppet $command"
done

# Its daemon writes another summary than a single run does.
rm $summary; mv /tmp/ruby /usr/bin
/usr/bin/puppet agent --no-daemonize >>/tmp/log 2>&1 & ruby=$!
await 200 test -s $summary || fail "Ruby's daemon made no run"
kill $ruby; wait $ruby; mv /usr/bin/ruby /tmp
follows $release "after Ruby's daemon"

puppet plugin download >>/tmp/log 2>&1 || fail "no plugins were downloaded"
follows $release "after plugin download"

# The catalog is the one that Ruby got, so nothing changes.
run 0
logged "Following Puppet $release from now on" || fail "the choice is not told"
run 0
follows $release "after poppet's runs"
rm -r $cache/state
follows $release "with the statedir cleared"
