# What Ruby passes over, fails at or gives away: unparsed files, force, removal, secrets and litter.
#: no_ruby
#: debian puppetlabs-augeas-core
#: packages augeas-tools
#: manifest Augeas { lens => 'Shellvars.lns' }
#: manifest augeas { 'broken': incl => '/w/broken', changes => 'rm A' }
#: manifest augeas { 'asks': incl => '/w/broken', changes => 'set B 2', onlyif => 'match A size == 1' }
#: manifest augeas { 'slashes': incl => '/w/broken', context => '/files//w/broken', changes => 'rm A' }
#: manifest augeas { 'huge': incl => '/w/vars', changes => "set A ${Integer[1, 20000].map |$n| { 'é' }.join}" }
#: manifest ['crlf', 'bom'].each |$it| { augeas { $it: incl => "/tmp/${it}", lens => 'Passwd.lns', changes => 'rm a' } }
#: manifest augeas { 'forced': incl => '/w/vars', changes => 'set A 1', force => true }
#: manifest augeas { 'not forced': incl => '/w/vars', changes => 'set A 2', force => true, onlyif => 'get A == 7' }
#: manifest augeas { 'shown': incl => '/w/vars', changes => 'set B 2' }
#: manifest augeas { 'unended': incl => '/w/unended', changes => 'set A é' }
#: manifest augeas { 'long': incl => '/tmp/long', changes => 'set A 2' }
#: manifest augeas { 'bare': incl => '/w/vars', changes => 'rm ' }
#: manifest augeas { 'bare within': incl => '/w/vars', context => '/files/w/vars/none', changes => 'rm' }
#: manifest augeas { 'removed': incl => '/w/old', changes => 'rm /files/w/old' }
#: manifest augeas { 'secret': incl => '/w/secret', changes => [Sensitive('set P qzx')], onlyif => Sensitive('get P[qzx] != qzx') }
#: manifest augeas { 'refused': incl => '/w/secret', changes => Sensitive('rm P[=qzx]') }
#: manifest augeas { 'unfit': incl => '/w/secret', changes => Sensitive('set P/qzx qzx') }
#: manifest augeas { 'misspelt': incl => '/w/secret', changes => Sensitive('qzx P') }
#: manifest augeas { 'settings': incl => '/w/vars', changes => ['set /augeas/load/More/lens Shellvars.lns', 'set /augeas/load/More/incl /w/other'] }
#: manifest augeas { 'after settings': incl => '/w/vars', changes => 'set /files/w/other/A 1' }
install_packages augeas-tools
printf 'A=1\nB="open\n' >/w/broken; echo A=1 | tee /w/vars /w/old >/w/vars.augnew; printf A=1 >/w/unended; : >/w/secret
printf 'a:x:1:1:::\n\r\n' >/tmp/crlf; printf '\xef\xbb\xbfa:x:1:1:::\n' >/tmp/bom
{ printf '# '; printf 'é%.0s' {1..20000}; printf '\nA=1'; } >/tmp/long
state() { head /w/*; ls -A /w /root; }
state >/tmp/before
run 4 --noop --debug
state | cmp - /tmp/before || fail "noop changed something"
for line in '^\+B=2$' '^\+A=é$' '^-A=1$' 'diff redacted' 'long.*limit for the product'; do logged "$line" || fail "no diff has $line"; done

run 6 --debug
for title in broken asks slashes; do
  logged "Augeas\[$title\].*/w/broken, line 2, character [0-9]+: .*parse_failed" || fail "$title does not say where and why"
done
logged 'Augeas\[huge\].*40000 of them.*limit' || fail "the limit is not named"
logged '/tmp/crlf, line 2.*CRLF' && logged '/tmp/bom, line 1.*byte-order mark' || fail "the cause is not named"
reported "{s['title'] for s in r['resource_statuses'].values() if s['failed']} == {'broken', 'asks', 'slashes', 'huge', 'bare', 'crlf', 'bom', 'refused', 'unfit', 'misspelt'}" || fail "the wrong ones failed"
reported "{s['title'] for s in r['resource_statuses'].values() if s['changed']} == {'forced', 'shown', 'unended', 'long', 'removed', 'secret'}" || fail "the wrong ones changed"
[[ $(cd /w && echo *) == 'broken secret unended vars vars.augnew' ]] || fail "/w has $(ls /w)"
[[ $(cat /w/broken /w/secret /w/vars.augnew) == $'A=1\nB="open\nP=qzx\nA=1' ]] || fail "a file is wrong"
! grep qzx /tmp/log "$report" || fail "the secret was shown"
[[ ! -e /root/.augeas ]] || fail "augtool's history was left"
! pgrep -x augtool || fail "augtool still runs"
