# What Windows lacks fails its own resource by name, and `check` lists it beforehand.
#: manifest package { 'a': } -> file { 'C:/w/dependent': content => 'a' }
#: manifest user { 'b': }
#: manifest file { 'C:/w/owned': content => 'a', owner => 'Administrator' }
#: manifest file { 'C:/w/link': ensure => link, target => 'C:/w' }
#: manifest exec { 'true': provider => shell }
#: manifest file { 'C:/w/free': content => 'a' }
lacks=("type 'package'" "type 'user'" "attribute 'owner' of file" "attribute 'target' of file" "provider 'shell' of exec")
[[ $(poppet check >/dev/null; echo $?) == 2 ]] || fail "check called it safe"
for lack in "${lacks[@]}"; do logged "$lack" || fail "check did not name the $lack"; done
: >/tmp/log; run 6
for lack in "${lacks[@]}"; do logged "$lack" || fail "the run did not name the $lack"; done
[[ $(ls $w) == free ]] || fail "the wrong resources were applied"
