# The setting is the fact, and what a command gets, with /usr/sbin and /sbin added.
#: args --path /usr/bin:/opt/bin
file { '/w/fact': content => $facts['path'] }
exec { '/bin/echo "$PATH" >/w/command': provider => shell, creates => '/w/command' }
