#!/bin/sh
# emulated.sh QEMU BINARY: takes a binary for another processor through enrolment, a stop and some
# cases. QEMU is a static emulator on the PATH.
set -eu
lab=$(dirname "$0")/lab
emulator=$(command -v "$1") || { echo "There is no $1: install qemu-user-static" >&2; exit 1; }
"$lab" --emulator "$emulator" drill "$2" run/enrol run/take-over signals/term
"$lab" --emulator "$emulator" parity "$2" engine/refresh engine/deferred exec/outcome \
  file/source file/recurse file/checksums account/create
