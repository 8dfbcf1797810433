# With augeas-tools the facts need no Ruby, as check knows, and a module that reads them compiles.
#: debian puppetlabs-augeas-core camptocamp-kmod
#: packages augeas-tools
#: manifest include kmod
#: manifest file { '/w/version': content => "${facts['augeas']['version']} ${facts['augeasversion']}" }
install_packages augeas-tools
setting 'include_legacy_facts = true'
version=$(facter augeas.version)
[[ $version == 1.* ]] || fail "Facter gives '$version'"
puppet check >/tmp/log 2>&1
logged '^Verdict' && ! logged 'the facts about it' || fail "check takes the facts for Ruby's"
rm /usr/bin/ruby*
run 2
[[ $(cat /w/version) == "$version $version" ]] || fail "the facts are $(cat /w/version)"
