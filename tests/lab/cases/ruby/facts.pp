# Ruby facts obey confines and weights, aggregate, load libraries, and see settings and other facts.
#: modules survey
#: before echo r7 >/w/rack; mkdir -p /etc/facter/facts.d
#: before printf 'survey_%s\n' site=north outweighed=external outweighs=external >/etc/facter/facts.d/site.txt
#: between touch /w/suitable; echo r8 >/w/rack; sed -i s/north/south/ /etc/facter/facts.d/site.txt
$facts.keys.sort.filter |$name| { $name =~ /^survey_|^timezone$/ }.each |$name| {
  file { "/w/${name}": content => "${String($facts[$name], '%p')}\n" }
}
