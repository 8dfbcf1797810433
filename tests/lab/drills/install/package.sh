# The .deb sits beside the Ruby agent, and its timer's service, the cron line, the tarball and the completions work.
#: systemd
#: copies target/dist
#: manifest file { '/w/a': content => 'a' }
(cd /tmp/dist && sha256sum -c --quiet SHA256SUMS) || fail "a checksum is wrong"
md5sum $(dpkg -L puppet-agent | grep ^/usr/bin/) </dev/null >/tmp/rubys; grep -q /usr/bin/puppet /tmp/rubys
dpkg -i /tmp/dist/poppet_*_amd64.deb >>/tmp/log 2>&1 && [[ -x /usr/bin/poppet ]] && md5sum -c --quiet /tmp/rubys || fail "it does not install beside the Ruby agent"
systemd-analyze verify --man=no /lib/systemd/system/poppet* >>/tmp/log 2>&1 || fail "a unit is wrong"
systemctl start poppet-run.timer poppet-run.service && [[ -e /w/a ]] || fail "the timer's service made no run"
# From here on, only the command under test may make a run.
systemctl -q is-active poppet-run.timer; systemctl stop poppet-run.timer poppet-run.service
rm /w/a; line=$(tar -xOzf /tmp/dist/*x86_64*.tar.gz --wildcards '*/poppet.cron' | sed -n 's/.* root //p')
[[ -z $(env -i PATH=/usr/bin:/bin sh -c "$line --splaylimit 1" 2>&1) && -e /w/a ]] || fail "the cron line made no run, or was not quiet"
rm /w/a; tar -C /tmp -xzf /tmp/dist/*x86_64*.tar.gz
[[ $(env /tmp/poppet-*/bin/poppet agent --test >>/tmp/log 2>&1; echo $?) == 2 && -e /w/a ]] || fail "the tarball's binary made no run"
# shellcheck source=/dev/null
. /usr/share/bash-completion/completions/poppet; COMP_WORDS=(poppet agent --det) COMP_CWORD=2; _poppet poppet --det
[[ ${COMPREPLY[*]} == --detailed-exitcodes ]] || fail "completion gave: ${COMPREPLY[*]}"
dpkg -r poppet >>/tmp/log 2>&1 && [[ ! -e /usr/bin/poppet ]] || fail "it cannot be removed"
