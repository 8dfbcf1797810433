PREFIX ?= /usr/local
TARGET ?= $(shell uname -m | sed 's/^armv7.*/armv7/')-unknown-linux-musl$(if $(filter armv7%,$(shell uname -m)),eabihf)
# What `make install` installs: BINARY=target/static/poppet for the static one.
BINARY ?= target/release/poppet
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml | head -n 1)
STATIC := target/static/poppet
SCRIPTS := .ci/run contrib/build/*.sh contrib/demo/*.sh contrib/completions/poppet.bash contrib/init/poppet.init tests/install.sh
WINDOWS := x86_64-pc-windows-gnu
# With a standard library that is built from source, this fires on initializers that are const already.
FALSE_ALARM := -A clippy::missing_const_for_thread_local
LAB := tests/lab/lab
# The releases of Puppet that `interop` and `record` go through.
PUPPET ?= 7 8
RUFF ?= ruff
MOST_BYTES := 5500000

.PHONY: release static check-size windows windows-tests demo test test-install lint man
.PHONY: interop interop-windows interop-arm record bench install dist deb clean

release:
	cargo build --release --locked

static:
	contrib/build/cross.sh $(TARGET) build --release
	install -D target/$(TARGET)/release/poppet $(STATIC)

check-size: static
	size=$$(wc -c <$(STATIC)) && echo "$$size bytes" && test $$size -lt $(MOST_BYTES)

# UNOPTIMISED=1 shares its dependencies with the unit tests, and takes a fraction of the time.
windows:
	contrib/build/cross.sh $(WINDOWS) build $(if $(UNOPTIMISED),,--release)
	install -D target/$(WINDOWS)/$(if $(UNOPTIMISED),debug,release)/poppet.exe target/windows/poppet.exe

windows-tests: windows
	contrib/build/cross.sh $(WINDOWS) test --lib --no-run 2>target/windows-tests.log || \
	  { cat target/windows-tests.log; exit 1; }
	cp "$$(sed -n 's/.*Executable.*(\(.*\))$$/\1/p' target/windows-tests.log)" \
	  target/windows/unit-tests.exe

demo: release
	contrib/demo/demo.sh target/release/poppet

test:
	cargo test --locked

test-install:
	tests/install.sh

lint:
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	contrib/build/cross.sh $(WINDOWS) clippy --all-targets -- -D warnings $(FALSE_ALARM)
	$(RUFF) check --no-cache tests/lab
	$(RUFF) format --no-cache --check tests/lab
	rubocop --cache false src/ruby tests/lab/modules
	shellcheck $(SCRIPTS)
	shellcheck -s bash -e SC2034,SC2154,SC2086,SC2016,SC2015,SC2046,SC2012,SC2024,SC2011,SC2206 -S warning \
	  tests/lab/*.sh tests/lab/drills/*/*.sh tests/lab/windows/*/*.sh
	mandoc -Tlint -Wwarning man/*

# Rewrites the parts of the manual that come from the tables of settings and types.
man:
	UPDATE_MANUAL=1 cargo test --locked --lib manual

# These five need root, and install Puppet in a root of its own: see tests/lab/README.md.
interop: deb dist
	for release in $(PUPPET); do for suite in parity facts templates drill; do \
	  $(LAB) --puppet $$release $$suite $(STATIC) || exit; done; done

# Renews the Ruby agent's results where they are missing or stale; with AFRESH=1, everywhere.
record:
	for release in $(PUPPET); do \
	  $(LAB) --puppet $$release record $(if $(AFRESH),--afresh) || exit; done

interop-windows: windows-tests
	$(LAB) windows target/windows/poppet.exe

interop-arm:
	contrib/build/cross.sh aarch64-unknown-linux-musl build --release
	tests/lab/emulated.sh qemu-aarch64-static target/aarch64-unknown-linux-musl/release/poppet
	contrib/build/cross.sh armv7-unknown-linux-musleabihf build --release
	tests/lab/emulated.sh qemu-arm-static target/armv7-unknown-linux-musleabihf/release/poppet

bench: static
	$(LAB) bench $(STATIC)
	$(LAB) scale $(STATIC)

target/release/poppet:
	$(MAKE) release

install: $(BINARY)
	install -D -m 755 $(BINARY) "$(DESTDIR)$(PREFIX)/bin/poppet"
	for page in man/*; do install -D -m 644 $$page "$(DESTDIR)$(PREFIX)/share/man/man$${page##*.}/$${page#man/}" || exit; done
	install -D -m 644 contrib/completions/poppet.bash "$(DESTDIR)$(PREFIX)/share/bash-completion/completions/poppet"
	install -D -m 644 contrib/completions/_poppet "$(DESTDIR)$(PREFIX)/share/zsh/site-functions/_poppet"
	install -D -m 644 contrib/completions/poppet.fish "$(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d/poppet.fish"

dist deb: static
	contrib/build/package.sh $@ $(VERSION) $(TARGET)

clean:
	cargo clean
