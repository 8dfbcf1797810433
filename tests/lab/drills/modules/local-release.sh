# apply follows the release of the module that it compiled the manifest with.
sed -i '/^environment/d' $conf
mkdir /w/modules; cp -rL /usr/share/puppet/modules.available/puppetlabs-inifile /w/modules/inifile
printf '[s]\nk = 1\n' >/w/ini
puppet apply --modulepath /w/modules -e 'ini_setting { "k": ensure => absent, path => "/w/ini", section => "s", setting => "k" }' >/tmp/log 2>&1 || fail "apply failed"
[[ ! -s /w/ini ]] || fail "the header stayed, though Debian's inifile drops it"
