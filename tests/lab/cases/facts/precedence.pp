#: modules sitefacts
#: before mkdir -p /etc/facter/facts.d; cd /etc/facter/facts.d; echo role=local >role.txt; echo twice=a >a.txt; printf 'twice=b\nUpper=1\nkernel=Own\n' >b.txt
#: before printf '#!/bin/sh\necho "{\\"typed\\": [1, true]}"\n' >c.sh; chmod +x c.sh; echo twice=old >z.txt.bak
file { '/w/facts': content => "${facts['role']} ${facts['twice']} ${facts['upper']} ${facts['kernel']} ${facts['typed']}\n" }
