#!/bin/sh
# emulated.sh QEMU BINARY: takes a binary for another processor through enrolment, a stop and some cases.
set -eu
lab=$(dirname "$0")/lab
wrapper=$(mktemp)
trap 'rm -f "$wrapper"' EXIT
printf '#!/bin/sh\nexec %s "%s" "$@"\n' "$1" "$(realpath "$2")" >"$wrapper"
chmod 755 "$wrapper"
"$lab" drill "$wrapper" run/enrol run/take-over signals/term
"$lab" parity "$wrapper" engine/refresh engine/deferred exec/outcome file/source file/recurse file/checksums account/create
