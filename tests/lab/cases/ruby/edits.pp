# What a type does to the catalog counts, wherever it does it: parameters, noop, and more resources.
#: modules meddler
#: before mkdir /w/shared
file { '/w/early': content => "original\n" }
meddler { 'munges': munging => 'catalog.resource("File[/w/early]")[:content] = "munged\n"' }
exec { 'env': command => '/bin/sh -c "echo $A $B >/w/env"', environment => ['A=1'], creates => '/w/env' }
meddler { 'appends': code => 'catalog.resource("Exec[env]")[:environment] << "B=2"' }
meddler { '/w/held': text => 'x' }
meddler { 'holds': code => 'catalog.resource("Meddler[/w/held]").noop = true' }
meddler { '/w/dry': text => 'x', munging => 'self[:noop] = true' }
meddler { '/w/later': text => 'x', code => 'self[:noop] = true' }
meddler { 'adds':
  checking => 'catalog.add_resource(Puppet::Type.type(:file).new(title: "/w/late/stray", content: "x", require: "File[/w/late]", notify: "Exec[told]"))',
}
file { '/w/late': ensure => directory }
exec { 'told': command => '/usr/bin/touch /w/told', refreshonly => true }
file { '/w/shared': ensure => directory }
meddler { 'repeats':
  expanding => '[{ path: "/w/shared", ensure: :directory }, { path: "/w/shared/a", content: "x" }].map { |it| Puppet::Type.type(:file).new(it) }',
}
group { 'root': ensure => present }
meddler { 'lists':
  expanding => '::File.write("/w/list", catalog.resources.map(&:path).grep(/Main.(Exec|Group|Meddler)/).join("\n")); []',
}
