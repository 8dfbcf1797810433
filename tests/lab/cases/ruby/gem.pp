# Puppet's own gem provider installs from a file and removes, beside a package that apt manages.
#: before cd /tmp; for name in lab-new lab-old; do
#: before   echo "Gem::Specification.new('$name', '1.2') { |it| it.summary = it.author = 'lab' }" >$name.gemspec
#: before   gem build -q $name.gemspec
#: before done; gem install --local --no-document lab-old-1.2.gem
#: ignore /var/lib/gems/*
#: inspect ls /var/lib/gems/*/specifications
package { 'lab-new': ensure => '1.2', provider => gem, source => '/tmp/lab-new-1.2.gem', install_options => ['--local'] }
package { 'lab-old': ensure => absent, provider => gem }
package { 'bash': ensure => installed }
