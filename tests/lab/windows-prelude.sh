# Runs before every Windows drill, after drill-prelude.sh and wine-prelude.sh. The agent is `poppet`, and $w is C:\w.
c=$WINEPREFIX/drive_c
w=$c/w home="$c/Program Files/Poppet Agent" data=$c/ProgramData/PuppetLabs/puppet
mkdir -p $w "$home" $data/etc
cp /usr/local/bin/puppet "$home/poppet.exe"
cp -r $ssl $data/etc/ssl
conf=$data/etc/puppet.conf
printf '\xef\xbb\xbf[main]\r\nserver = localhost\r\ncertname = %s\r\nenvironment = %s\r\n' $node $environment >$conf

/usr/lib/wine/wineserver -p
# The service manager starts now, so what its services send to the Event Log lands in this file.
wine cmd /c exit &>/tmp/events

poppet() { wine 'C:\Program Files\Poppet Agent\poppet.exe' "$@" 2>&1 | grep -av ':eventlog:' | tee -a /tmp/log; return "${PIPESTATUS[0]}"; }
run() { local want=$1; shift; poppet agent --test "$@" >/dev/null; local got=$?; [[ $got == "$want" ]] || fail "exit code $got, not $want"; }
service() { poppet service "$@" >/dev/null || fail "service $* failed"; }
is() { [[ $(poppet service status) == "$1" ]]; }
# control CODE: 0 asks, 1 stops, 2 pauses, 3 continues, 4 interrogates. It prints the state's number and the checkpoint.
control() { wine probe control poppet "$1"; }
running() { pgrep -f "$1" >/dev/null; }
ended() { ! running "$1"; }
agents() { pgrep -cf 'poppet.exe.* service run'; }
registry() { wine reg query "$@" | tr -d '\r'; }
