#!/usr/bin/env bash
# Runs a wheel's binary on glibc 2.17, and has it load stand-ins for the vendors' libraries.
#   tools/wheels/check.sh ARCHITECTURE WHEEL
# Another processor's binary runs under qemu-user, which needs Debian, user namespaces and Linux 6.7 or later.
wheel=$(realpath "$2")
architecture=$1
# shellcheck source=scripts/tools.sh
. "$(dirname "$0")/../../scripts/tools.sh"

need_wheel_tools
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

package=sysroot_linux-${architecture/x86_64/64}
[ -d "$CACHE/conda/$package/conda-meta" ] || from_conda "" "$package=2.17" ||
  fail "glibc 2.17 could not be installed" "install micromamba"
glibc=$(echo "$CACHE/conda/$package/$architecture"-conda-linux-gnu/sysroot/lib64)

python3 -m zipfile --extract "$wheel" "$scratch"
binary=$(echo "$scratch"/*.data/scripts/device-explorer)
chmod +x "$binary"
patchelf --set-interpreter "$(echo "$glibc"/ld-linux-*.so.?)" --force-rpath --set-rpath "$glibc" "$binary"
for pair in nvml:libnvidia-ml.so.1 cuda:libcuda.so.1 pjrt:plugin.so; do
  python -m ziglang cc -target "$architecture-linux-gnu.2.17" -shared -fPIC -o "$scratch/${pair#*:}" "tools/standins/${pair%:*}.c"
done

runner=()
if [ "$architecture" != "$(uname -m)" ]; then
  qemu=$CACHE/qemu/usr/bin/qemu-$architecture-static
  [ -x "$qemu" ] || from_debian "$CACHE/qemu" qemu-user-static
  # The binary starts itself again to load a vendor's library, so the kernel must know the emulator. It is told so in a
  # namespace of this run's own. The rule picks ELF files by the number of their processor.
  processor=$([ "$architecture" = aarch64 ] && echo '\xb7\x00' || echo '\x3e\x00')
  mkdir "$scratch/formats"
  runner=(unshare --map-root-user --mount sh -c 'mount -t binfmt_misc none "$1" && printf %s "$2" >"$1/register" && shift 2 && exec "$@"'
    - "$scratch/formats" ":qemu:M:18:$processor::$qemu:")
fi

# expect PATTERN ARGUMENT…
expect() {
  local printed
  printed=$("${runner[@]}" env LD_LIBRARY_PATH="$scratch" DEVICE_EXPLORER_SYSFS_ROOT=/nonexistent "$binary" "${@:2}")
  grep -q "$1" <<<"$printed" || fail "\`${*:2}\` did not print $1 on $architecture" "it printed: $printed"
}

expect '^4 GPUs' devices local
expect '"verified":true' probe GPU:0 --sizes 4KiB --json
expect '"verified":true' probe --pjrt-plugin "$scratch/plugin.so" --sizes 4KiB --json
expect 'sends 11.9 GiB' program www/examples/transformer-step.hlo.gz --devices v5e:4x4
expect . site "$scratch/page"
test -s "$scratch/page/device-explorer_bg.wasm"
say "the wheel for $architecture runs on glibc 2.17"
