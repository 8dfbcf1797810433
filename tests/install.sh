#!/bin/sh
# Installs the last commit with cargo, from its git URL and as a packaged crate, and runs the demo with each binary.
set -eu
project=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# The dependencies that `make test` built need not be built again.
export CARGO_TARGET_DIR="$project/target"
git clone -q "$project" "$scratch/clone"
cd "$scratch"

cargo install -q --locked --debug --root from-git --git "file://$scratch/clone"
cargo package -q --locked --no-verify --manifest-path clone/Cargo.toml --target-dir packed
mkdir crate
tar -xzf packed/package/poppet-*.crate -C crate --strip-components 1
cargo install -q --locked --debug --root from-crate --path crate

for root in from-git from-crate; do
  crate/contrib/demo/demo.sh "$root/bin/poppet" >/dev/null
  echo "The binary $root ran the demo"
done
