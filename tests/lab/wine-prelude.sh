# How Wine is run, both to make its prefix and in the drills.
export WINEPREFIX=/var/wine WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=
# A program that cannot start says why only on the channels `virtual` and `module`.
export WINEDEBUG=-all,err+virtual,err+module,+eventlog
# With random addresses, Linux now and then puts the heap on Windows' shared page, and Wine exits.
wine() { setarch --addr-no-randomize /usr/lib/wine/wine64 "$@" </dev/null; }
