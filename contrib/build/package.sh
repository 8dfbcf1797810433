#!/bin/sh
# package.sh dist|deb VERSION TARGET: packs the static binary into target/dist.
set -eu
kind=$1 version=$2 target=$3
out=$PWD/target/dist
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
chmod 755 "$stage"
mkdir -p "$out"

if [ "$kind" = dist ]; then
  name=poppet-$version-$target
  make -s install BINARY=target/static/poppet DESTDIR="$stage" PREFIX="/$name"
  cp -r README.md contrib/init "$stage/$name/"
  tar -C "$stage" --owner=0 --group=0 -czf "$out/$name.tar.gz" "$name"
else
  case $target in x86_64-*) arch=amd64 ;; aarch64-*) arch=arm64 ;; *) arch=armhf ;; esac
  make -s install BINARY=target/static/poppet DESTDIR="$stage" PREFIX=/usr
  gzip -9n "$stage"/usr/share/man/man?/*
  mv "$stage/usr/share/zsh/site-functions" "$stage/usr/share/zsh/vendor-completions"
  # Nothing is enabled, and no file is the Ruby agent's, so the two can be installed side by side.
  install -D -m 644 -t "$stage/lib/systemd/system" contrib/init/*.service contrib/init/*.timer
  install -D -m 644 -t "$stage/usr/share/doc/poppet/examples" contrib/init/poppet.init contrib/init/poppet.openrc contrib/init/poppet.cron
  install -D -m 644 -t "$stage/usr/share/doc/poppet" README.md
  mkdir -m 755 "$stage/DEBIAN"
  cat >"$stage/DEBIAN/control" <<END
Package: poppet
Version: $version
Architecture: $arch
Maintainer: poppet maintainers
Section: admin
Priority: optional
Description: drop-in Puppet agent in one small static binary
END
  cat >"$stage/DEBIAN/postinst" <<'END'
#!/bin/sh
set -e
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload
  if systemctl -q is-active poppet.service; then systemctl reload --no-block poppet.service; fi
fi
END
  cat >"$stage/DEBIAN/prerm" <<'END'
#!/bin/sh
set -e
if [ "$1" = remove ] && [ -d /run/systemd/system ]; then systemctl disable --now --no-block poppet.service poppet-run.timer; fi
END
  chmod 755 "$stage/DEBIAN/postinst" "$stage/DEBIAN/prerm"
  dpkg-deb --root-owner-group -b "$stage" "$out/poppet_${version}_$arch.deb"
fi
cd "$out" && sha256sum poppet* >SHA256SUMS
