# A provider prefetches once, just before its first resource, flushes each change, and is told when the run ends.
# One whose prefetch fails takes down only its own resources.
#: modules depot
#: before touch /w/jam
#: between rm /w/jam
#: fails Depot_item[stuck] prefetch failed|door is jammed
#: fails Depot_item[also stuck] prefetch failed|door is jammed
exec { 'stock': command => '/bin/echo \'{"kept":{"count":1},"more":{"count":1},"gone":{}}\' >/w/ledger', provider => shell, creates => '/w/ledger' }
depot_item { 'kept': count => 1 }
depot_item { 'more': count => '2', labels => ['b', 'a'] }
exec { '/bin/sh -c "echo midway >>/w/journal"': }
depot_item { ['stuck', 'also stuck']: ensure => present, provider => jammed }
file { '/w/needs-stuck': ensure => file, require => Depot_item['stuck'] }
depot_item { 'new': ensure => present, count => 3 }
depot_item { 'gone': ensure => absent }
exec { '/bin/sh -c "echo last >>/w/journal"': }
