# Commands get their words and three handles, and a timeout ends all that they started.
#: manifest Exec { path => 'C:/windows/system32', logoutput => true }
#: manifest exec { 'probe handles': }
#: manifest exec { 'words': command => ['probe', 'words', 'a b\\', '"c"', '', '&'] }
#: manifest exec { 'probe words "a  b" c': }
#: manifest exec { '"C:/w/my script.cmd" "x y"': returns => 3010 }
#: manifest exec { 'cmd /c exit -2147024891': returns => 2147942405 }
#: manifest exec { 'batch': command => ['C:/w/my script.cmd', 'a&calc'] }
#: manifest exec { 'probe run "probe hold tree"': timeout => 5 }
#: manifest exec { 'Write-Host "$env:é"': provider => powershell, returns => 7, path => 'C:/none' }
printf '@echo given %%1\r\n@exit 3010\r\n' >"$w/my script.cmd"
cp $c/windows/system32/probe.exe $c/windows/system32/WindowsPowerShell/v1.0/powershell.exe
code=$(wine probe run '"C:\Program Files\Poppet Agent\poppet.exe" agent --test' &>/tmp/log; echo $?)
[[ $code == 6 ]] || fail "exit code $code, not 6"
reported "sorted(v['title'][:9] for v in r['resource_statuses'].values() if v['failed']) == ['batch', 'probe run']" || fail "the wrong resources failed"
for words in 'returns: 3 handles' '<a b\><"c"><><&>' '<a  b><c>' 'returns: given "x y"' 'cmd.exe would take' 'exceeded timeout' 'returns: Write-Host "$env:é"'; do
  grep -qF "$words" /tmp/log || fail "the log lacks $words"
done
[[ -e $w/tree-began ]] && await 3 ended 'hold tree' || fail "the timeout left a process"
