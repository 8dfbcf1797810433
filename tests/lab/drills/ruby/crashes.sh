# However Ruby ends, only the resource at hand fails; a change that it still held is not lost quietly.
#: modules unruly meddler
#: manifest unruly { 'invalid': ensure => present, fatal => true } -> file { '/w/dependent': content => 'a' }
#: manifest unruly { 'held': ensure => present, late => true }
#: manifest unruly { 'exits': ensure => present, code => 'abort "out of patience"' }
#: manifest file { '/w/deferred': content => Deferred('unruly::run', ['Process.kill("KILL", $$)']) }
#: manifest unruly { 'raises': ensure => present, code => 'raise Exception, "not a StandardError"' }
#: manifest unruly { 'wanders': ensure => present, code => 'Dir.chdir("/proc"); ENV.clear; $stdin.read; STDOUT.close' }
#: manifest file { '/w/conf': content => 'a' } ~> unruly { 'fine': ensure => present }
#: manifest file { '/w/removed': content => 'a' } meddler { 'removes': code => 'catalog.remove_resource(catalog.resource("File[/w/removed]"))' }
run 6
failed="['File[/w/deferred]', 'Unruly[exits]', 'Unruly[invalid]', 'Unruly[raises]']"
reported "sorted(k for k, v in r['resource_statuses'].items() if v['failed']) == $failed" || fail "the wrong resources failed"
[[ -e /w/wanders && -e /w/fine && -e /w/fine.refreshed && ! -e /w/dependent && ! -e /w/removed ]] || fail "the wrong resources were applied"
logged 'out of patience' && logged 'not a StandardError' && logged 'ended by signal 9' || fail "a cause was not given"
[[ ! -e /w/held ]] && logged 'Error: The change to Unruly\[held\] may be lost' || fail "the lost change was not told"
