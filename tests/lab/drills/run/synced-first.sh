# From the CA download on, each file that takes its name by a rename was private until then, and synced after its last write.
#: packages strace
#: modules stdlib concat host_core
#: manifest file { '/w/a': content => "a\n" } file { '/w/b': source => '/etc/services' }
#: manifest file_line { 'x': path => '/w/lines', line => 'new' } host { 'h': ip => '192.0.2.1' }
#: manifest concat { '/w/c': } concat::fragment { 'f': target => '/w/c', content => "c\n" }
install_packages strace
echo old >/w/lines; rm $ssl/certs/ca.pem $ssl/crl.pem
code=$(strace -f -y -b execve -o /tmp/trace -e trace=openat,write,writev,pwrite64,copy_file_range,sendfile,fsync,renameat puppet agent -t >>/tmp/log 2>&1; echo $?)
[[ $code == 2 ]] || fail "exit code $code, not 2"
awk 'match($0, /\.poppet-[0-9a-f]+\.tmp/) { name = substr($0, RSTART, RLENGTH)
    if (/ openat\(/) { if (/O_CREAT/) private[name] = /, 0600/ }
    else if (/ renameat\(/) { n = split($0, words, "\""); print (synced[name] && private[name] ? "safe" : "UNSAFE"), words[n - 1] }
    else synced[name] = / fsync\(/ }' /tmp/trace >/tmp/renamed
! grep UNSAFE /tmp/renamed || fail "not synced, or not private: $(grep UNSAFE /tmp/renamed | xargs)"
for name in a b c lines hosts ca.pem crl.pem node.lab.test.json state.yaml last_run_report.yaml; do
  grep -qx "safe $name" /tmp/renamed || fail "$name did not come by a rename"
done
