# With a read-only root, only the resources that need to write fail, and the report still goes.
#: manifest file { '/w/right': content => "a\n" } file { '/w/wrong': content => 'a' } exec { '/bin/true': }
echo a >/w/right; exec 8>>/tmp/log
code=$(unshare -m sh -c 'mount -o remount,bind,ro / && exec puppet agent --test' >&8 2>&8; echo $?)
[[ $code == 6 ]] || fail "the exit code was not 6"
reported "[k for k, v in r['resource_statuses'].items() if v['failed']] == ['File[/w/wrong]']" || fail "other resources failed too"
logged 'File\[/w/wrong\].*Read-only file system' || fail "the failure has another cause"
