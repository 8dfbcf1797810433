# A Resource API type creates, corrects, canonicalises, fails and purges, and keeps its secret.
#: modules depot
#: secret hunter2
#: before mkdir /w/accounts; for name in old gone stray; do echo '{"limit":1}' >/w/accounts/$name; done
#: between sed -i 's/"limit":10/"limit":11/' /w/accounts/ann
#: fails Depot_account[greedy] limit is too high|Execution encountered an error
depot_account { 'ann': email => 'Ann@Lab.Test', roles => ['buy', 'sell'], password => Sensitive('hunter2'), home => '/w/ann' }
~> exec { '/bin/sh -c "echo x >>/w/told"': refreshonly => true }
depot_account { 'old': limit => 20, email => 'Old@Lab.Test' }
depot_account { 'gone': ensure => absent }
depot_account { 'quiet': noop => true }
resources { 'depot_account': purge => true }
depot_account { 'greedy': limit => 101 } -> file { '/w/skipped': ensure => file }
file { '/w/ann': ensure => directory }
