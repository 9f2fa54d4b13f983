#!/bin/bash
# Runs this package's tests on an emulated Skylake server, for machines that lack AVX-512.
# Bochs boots Linux, which runs the test binary. Arguments, such as -test.run=Mul, go to the binary.
#
# Needs Debian's bochs bochs-term bochsbios vgabios isolinux syslinux-common genisoimage cpio busybox-static.
# Set VMLINUZ to an x86-64 kernel image; otherwise apt fetches Debian's, without installing it.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
CGO_ENABLED=0 GOOS=linux GOARCH=amd64 go test -C "$(dirname "$0")" -c -o "$work/tests"
mkdir "$work/cd"
if [ -n "${VMLINUZ:-}" ]; then cp "$VMLINUZ" "$work/cd/linux"; fi
cd "$work"
if [ ! -e cd/linux ]; then
	apt-get -qq download "$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends/ { print $2 }')"
	dpkg-deb --fsys-tarfile ./*.deb | tar -xO --wildcards './boot/vmlinuz-*' >cd/linux
fi
cp "$(command -v busybox)" .
printf '#!/busybox sh\n./tests -test.v %s\necho Finished\n/busybox sleep 900\n' "${*@Q}" >init
chmod +x init
printf '%s\n' init busybox tests | cpio --quiet -o -H newc >cd/initrd
cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 cd

# Bochs misreports the size of the compact XSAVE area, over which Linux would turn AVX off.
cat >cd/isolinux.cfg <<EOF
default tests
label tests
kernel linux
append initrd=initrd console=ttyS0,115200 quiet mitigations=off cryptomgr.notests clearcpuid=xsaves,xsavec
EOF
genisoimage -quiet -o cd.iso -b isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table cd
cat >bochsrc <<EOF
cpu: model=corei7_skylake_x, ips=200000000
megs: 512
display_library: term
ata0-master: type=cdrom, path=cd.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=serial
sound: driver=dummy
log: bochs.log
EOF

# The debugger that Debian builds in waits to be told to continue.
echo continue >commands
touch serial
TERM=vt100 timeout -s KILL 900 bochs -q -f bochsrc -rc commands </dev/null >screen 2>&1 &
bochs=$!
while kill -0 "$bochs" 2>/dev/null && ! grep -q -e Finished -e 'Kernel panic' serial; do sleep 1; done
kill -KILL -- "-$bochs" 2>/dev/null || tail screen bochs.log
wait "$bochs" 2>/dev/null || true
tr -d '\r' <serial | grep -v -e '^\[' -e '^=== ' | tee results
grep -q -e '--- PASS: .*/avx512' results && grep -qx PASS results
