#!/bin/sh
# cross.sh TARGET COMMAND [ARGUMENT...]: runs a cargo command for a static musl target, or for Windows.
# Where rustup has no such target, or STD_FROM_SOURCE is set, the standard library is built from source; that route needs Debian.
set -eu
target=$1 command=$2
shift 2
work=$PWD/target/toolchain
case $target in
  x86_64-unknown-linux-musl) gnu=x86_64-linux-gnu musl=x86_64-linux-musl debian=amd64 ;;
  aarch64-unknown-linux-musl) gnu=aarch64-linux-gnu musl=aarch64-linux-musl debian=arm64 ;;
  armv7-unknown-linux-musleabihf) gnu=arm-linux-gnueabihf musl=arm-linux-musleabihf debian=armhf ;;
  x86_64-pc-windows-gnu) gnu=x86_64-w64-mingw32 musl='' ;;
  *) echo "Cannot build for $target: use x86_64-unknown-linux-musl, aarch64-unknown-linux-musl or armv7-unknown-linux-musleabihf" >&2; exit 1 ;;
esac
cc=$gnu-gcc
packages="gcc-$gnu and g++-$gnu"
if [ -z "$musl" ]; then
  packages=gcc-mingw-w64-x86-64-win32
elif ! command -v "$cc" >/dev/null && [ "${gnu%%-*}" = "$(uname -m)" ]; then
  cc=gcc
fi
command -v "$cc" >/dev/null || { echo "Cannot build for $target without $cc; on Debian, install $packages" >&2; exit 1; }
lower=$(echo "$target" | tr - _)
upper=$(echo "$lower" | tr '[:lower:]' '[:upper:]')

export "CC_$lower=$cc"
# Optimising for size alone leaves a call in each step of an iterator. This wins back some of that time, for 2% more bytes.
inlining=-Cllvm-args=-inline-threshold=20

has_target() { [ -d "$(rustc --print sysroot)/lib/rustlib/$target" ] || timeout 120 rustup target add "$target" 2>/dev/null; }
if [ -z "${STD_FROM_SOURCE:-}" ] && has_target; then
  # These are glibc's headers, whose fortified calls musl lacks.
  [ -z "$musl" ] || export "CFLAGS_$lower=-U_FORTIFY_SOURCE" "CARGO_TARGET_${upper}_LINKER=rust-lld" \
    "CARGO_TARGET_${upper}_RUSTFLAGS=$inlining -Csymbol-mangling-version=v0 -Clink-arg=--icf=all -Clink-arg=--pack-dyn-relocs=relr -Clink-arg=--no-eh-frame-hdr -Clink-arg=-T$PWD/contrib/build/layout.ld"
  exec cargo "$command" --locked --target "$target" "$@"
fi

source=$(rustc --print sysroot)/lib/rustlib/src/rust
if [ ! -d "$source" ]; then
  version=$(rustc --version | cut -d' ' -f2)
  source=$work/rust-src-$version/lib/rustlib/src/rust
  [ -d "$source" ] || micromamba create -qy -p "$work/rust-src-$version" -c conda-forge --no-deps "rust-src=$version" ||
    { echo "Cannot get the standard library: run 'rustup target add $target', or install micromamba" >&2; exit 1; }
fi

export RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT="$source/library"
[ -n "$musl" ] || exec cargo "$command" --locked -Zbuild-std=std,panic_abort --target "$target" "$@"

sysroot=$work/$target
include=$sysroot/usr/include/$musl lib=$sysroot/usr/lib/$musl
if [ ! -f "$lib/libc.a" ]; then
  # apt gets a state of its own, so this needs no root and leaves the machine's architectures alone.
  mkdir -p "$sysroot/apt/lists/partial"
  own_apt() {
    apt-get -qq -o "APT::Architecture=$debian" -o "APT::Architectures=$debian" -o "APT::Sandbox::User=$(id -un)" \
      -o "Dir::State=$sysroot/apt" -o Dir::State::status=/dev/null -o "Dir::Cache=$sysroot/apt" "$@"
  }
  (cd "$sysroot" && own_apt update && own_apt download musl-dev && dpkg-deb -x musl-dev_*.deb . && rm -r apt musl-dev_*.deb)
fi
headers="-nostdinc -isystem $include -isystem $("$cc" -print-file-name=include)"

if [ ! -f "$lib/libunwind.a" ]; then
  unwind=$source/src/llvm-project/libunwind
  compile() {
    # shellcheck disable=SC2086 # $headers is several words
    "$cc" -c -Os -fPIC -w -U_FORTIFY_SOURCE -fno-stack-protector -funwind-tables -DNDEBUG -D_LIBUNWIND_IS_NATIVE_ONLY \
      -D_LIBUNWIND_DISABLE_VISIBILITY_ANNOTATIONS $headers -I"$unwind/include" "$@"
  }
  (cd "$lib" && mkdir -p unwind && cd unwind &&
    compile -std=c++17 -fno-exceptions -fno-rtti "$unwind/src/libunwind.cpp" "$unwind/src/Unwind-EHABI.cpp" &&
    compile -std=c99 -fexceptions "$unwind/src/UnwindLevel1.c" "$unwind/src/UnwindLevel1-gcc-ext.c" &&
    compile "$unwind/src/UnwindRegistersSave.S" "$unwind/src/UnwindRegistersRestore.S" &&
    ar rcs ../libunwind.a ./*.o)
fi

# Linking with musl-gcc would quietly give a dynamic binary. This musl cannot pack relocations, so there are none.
export "CARGO_TARGET_${upper}_LINKER=$cc" "CFLAGS_$lower=$headers" \
  "CARGO_TARGET_${upper}_RUSTFLAGS=$inlining -Cforce-unwind-tables=no -Crelocation-model=static -Clink-self-contained=no -Clink-arg=-B$lib -L$lib -Clink-arg=-lgcc"
exec cargo "$command" --locked -Zbuild-std=std,panic_abort -Zbuild-std-features= --target "$target" "$@"
