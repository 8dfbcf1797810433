# Title patterns, aliases and automatic relationships order and refresh, under noop and then in earnest.
#: modules depot
#: before echo 'noop = true' >>/etc/puppet/puppet.conf
#: between sed -i '/^noop/d' /etc/puppet/puppet.conf
#: fails Depot_bell[/w/cracked] bell is cracked
Exec { path => '/bin', provider => shell }
exec { 'closing': command => 'echo closing >>/w/journal; cat /w/floor >>/w/journal' }
exec { 'told': command => 'echo told >>/w/journal', refreshonly => true }
exec { 'by alias': command => 'echo by alias >>/w/journal', refreshonly => true, subscribe => Depot_slot['corner'] }
exec { 'by namevar': command => 'echo by namevar >>/w/journal', refreshonly => true, subscribe => Depot_bell['/w/bell'] }
depot_slot { 'a:1': holds => 'nails', after_file => '/w/floor', before_exec => 'closing' }
depot_slot { 'a:2': holds => 'bolts', tells_exec => ['told', 'no such exec'] }
depot_slot { 'b:1': watches_file => '/w/plan' }
depot_slot { '1': aisle => 'c', holds => 'rope', alias => 'corner' }
depot_bell { 'door': path => '/w/bell', tone => 'ding' }
depot_bell { '/w/cracked': tone => 'cracked' }
file { 'the floor': path => '/w/floor', content => "swept\n" }
file { '/w/plan': content => "plan\n" }
