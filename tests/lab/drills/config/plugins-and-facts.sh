# `plugin download`, `facts upload` and `resource --types` do as the Ruby commands do.
#: modules acme sitefacts
tree() { (cd $cache && find lib facts.d -printf '%p %y %m\n' | sort && find lib facts.d -type f -exec md5sum {} + | sort); }
listed() { sed -n 's/^Downloaded these plugins: //p' "$1" | sed 's/, /\n/g' | sort; }
litter() { rm -rf ${cache:?}/{lib,facts.d}; mkdir -p $cache/{lib,facts.d}; echo old=1 >$cache/facts.d/old.txt; }
litter; /usr/bin/puppet plugin download --disable_i18n >/tmp/rubys 2>>/tmp/log || fail "Ruby downloaded nothing"; tree >/tmp/tree
litter; puppet plugin download >/tmp/ours 2>>/tmp/log || fail "the download failed"
tree | diff /tmp/tree - >>/tmp/log || fail "the files differ"
listed /tmp/ours | grep -q acme_role.rb && diff <(listed /tmp/rubys) <(listed /tmp/ours) >>/tmp/log || fail "the lists differ"
[[ $(puppet plugin download 2>&1) == 'No plugins downloaded.' ]] || fail "the second download was not quiet"
! puppet plugin download --environment nowhere >>/tmp/log 2>&1 && tree | cmp -s /tmp/tree - || fail "a missing environment was no failure, or cost the plugins"

# The server keeps the facts that it is sent.
stored() { grep -oE '"(role":"web|tier":"gold|acme_role|clientcert)"' $state/server/var/server_data/facts/$node.json | wc -l; }
echo db >/etc/acme-role
puppet facts upload >/tmp/ours 2>>/tmp/log || fail "the upload failed"
[[ $(stored) == 4 ]] || fail "the server lacks some facts"
/usr/bin/puppet facts upload --color false 2>>/tmp/log | diff - /tmp/ours >>/tmp/log || fail "the upload's output differs"
! puppet facts upload --serverport 9 >>/tmp/log 2>&1 || fail "an upload to nowhere did not fail"

# With Ruby, Puppet's types and the site's come on top of the built-in ones. No manifest can use a whit.
sed -i '/^environment/d' $conf
puppet resource --types --ruby none >/tmp/built-in; grep -qx file /tmp/built-in && ! grep -q acme /tmp/built-in || fail "without Ruby, the types are wrong"
/usr/bin/puppet resource --types | grep -vx whit >/tmp/rubys; grep -qx acme_flag /tmp/rubys || fail "Ruby lacks the site's type"
puppet resource --types 2>>/tmp/log | diff <(LC_ALL=C sort -u /tmp/rubys /tmp/built-in) - >>/tmp/log || fail "the types differ"
