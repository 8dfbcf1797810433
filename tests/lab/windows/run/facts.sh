# The core facts are Windows's, and a batch file can give an external one.
mkdir -p $c/ProgramData/PuppetLabs/facter/facts.d; printf '@echo role=web\r\n' >$c/ProgramData/PuppetLabs/facter/facts.d/role.bat
wine reg add 'HKLM\Software\Microsoft\Windows NT\CurrentVersion' /v EditionID /d Lab /f; wine winecfg -v win10
fact() { poppet facts show --value-only "$1" | grep -qxE "$2" || fail "$1 is not $2"; }
fact os.release.major 10; fact kernelmajversion 10.0; fact os.windows.edition_id Lab; fact osfamily windows
fact networking.hostname node; fact identity.user '.+\\root'; fact identity.privileged true; fact role web
fact processors.count "$(nproc)"; fact processors.physicalcount '[1-9]'
fact memory.system.total "$(awk '/MemTotal/ {printf "%.2f GiB", $2 / 1048576}' /proc/meminfo)"
