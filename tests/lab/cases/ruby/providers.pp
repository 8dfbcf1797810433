# Providers that come from another module's, become suitable during the run, or never do.
#: modules depot annex
#: fails Depot_crate[/w/never] forklift is not functional
depot_crate { '/w/chosen': ensure => present }
depot_crate { '/w/named': ensure => present, provider => crane }
depot_crate { '/w/never': ensure => present, provider => forklift }
depot_item { 'inherited': ensure => present, count => 1, provider => annex }
depot_item { 'plain': ensure => present, count => 2 }
file { '/w/crane': content => "#!/bin/sh\necho lifted >\"\$1\"\n", mode => '0755' }
