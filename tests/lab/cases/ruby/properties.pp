# Properties are audited, corrected, held back by noop and hidden when sensitive, and strays are purged.
#: modules depot
#: secret hunter2
#: secret 8675309
#: before echo '{"watched":{"count":1},"quiet":{"count":1},"locked":{"token":"old","pin":"0"},"sorted":{"labels":["b","a"]},"stray":{}}' >/w/ledger
#: between sed -i 's/"count":1/"count":9/g; s/"count":5/"count":6/; s/hunter2/guessed/' /w/ledger
#: between mkdir -p /etc/facter/facts.d; echo wanted=4 >/etc/facter/facts.d/wanted.txt
depot_item { 'watched': audit => ['count', 'ensure'] }
depot_item { 'drifts': ensure => present, count => 5 }
depot_item { 'intended': ensure => present, count => $facts['wanted'].lest || { 3 } }
depot_item { 'quiet': count => 2, noop => true }
~> depot_item { 'sorted': labels => ['a', 'b'] }
depot_item { 'locked': token => Sensitive('hunter2'), pin => '8675309' }
resources { 'depot_item': purge => true }
