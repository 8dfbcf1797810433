#!/bin/sh
# Applies a sample catalog in a scratch folder, spoils the result, and shows it being repaired.
set -eu
poppet=$1
dir=$(mktemp -d /tmp/poppet-demo.XXXXXX)
trap 'rm -rf "$dir"' EXIT
sed "s|@DIR@|$dir|g" "$(dirname "$0")/catalog.json" >"$dir/catalog.json"

# apply CODE TITLE: one run, which must end with that exit code
apply() {
  printf '\n== %s\n' "$2"
  code=0
  "$poppet" apply --catalog "$dir/catalog.json" --show_diff --detailed-exitcodes --certname demo \
    --confdir "$dir/etc" --vardir "$dir/var" --publicdir "$dir/var" || code=$?
  [ "$code" = "$1" ] || { echo "Expected exit code $1, not $code" >&2; exit 1; }
}

apply 2 'The first run builds it'
printf 'port = 1\nworkers = 4\n' >"$dir/app/app.conf"
chmod 666 "$dir/app/app.conf"
touch "$dir/app/stray"
apply 2 'After an edit, a chmod and a stray file, the next run repairs it'
apply 0 'Then there is nothing to do'
