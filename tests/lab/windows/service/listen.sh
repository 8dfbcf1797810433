# The service takes a request to run, but not while it is paused.
#: manifest exec { 'C:/windows/system32/cmd.exe /c echo run>>C:\w\runs': }
ask() { curl -sk -o /dev/null -w '%{http_code}' -X PUT --cert $state/server/ssl/certs/localhost.pem --key $state/server/ssl/private_keys/localhost.pem https://127.0.0.1:8139/run; }
answers() { [[ $(ask) == "$1" ]]; }
has_run() { [[ -e $w/runs && $(wc -l <$w/runs) == "$1" ]]; }
service install --listen; service start
await 60 has_run 1 && await 20 answers 202 && await 30 has_run 2 || fail "it did not run when asked"
service pause
answers 423 || fail "it did not say that it is paused"
