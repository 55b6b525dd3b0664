#!/bin/sh
# Installs, on Debian or Ubuntu, what the rig's QEMU back end needs: the emulator,
# a static busybox and a kernel. It does nothing when they are there already.
set -eu

cache=${XDG_CACHE_HOME:-$HOME/.cache}/headroom-rig
kernel=${HEADROOM_TEST_KERNEL:-$cache/vmlinuz}

missing=
for package in qemu-system-x86 busybox-static; do
	dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
done
[ -z "$missing" ] && [ -s "$kernel" ] && exit 0

sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
$sudo apt-get update -qq
if [ -n "$missing" ]; then
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing
fi

if [ ! -s "$kernel" ]; then
	# Unpacked, not installed: the host's own boot must not change.
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	# Debian's name for a virtual machine's kernel, and then Ubuntu's.
	package=$(apt-cache depends linux-image-cloud-amd64 linux-image-virtual | sed -n 's/^ *Depends: \(linux-image-[0-9].*\)/\1/p' | head -n 1)
	[ -n "$package" ] || { echo "apt has no kernel for a virtual machine; name one with HEADROOM_TEST_KERNEL" >&2 && exit 1; }
	(cd "$work" && apt-get download -qq "$package" && dpkg-deb -x ./*.deb root)
	mkdir -p "$(dirname "$kernel")"
	cp "$work"/root/boot/vmlinuz-* "$kernel.new"
	mv "$kernel.new" "$kernel"
fi
