# shellcheck shell=bash
# Sourced by the other scripts. Each `need_…` finds a tool on PATH, or installs it into a per-user cache and says so.
# DEVICE_EXPLORER_CACHE moves the cache. Nothing is installed anywhere else, bar rustup's own targets and components.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

CACHE=${DEVICE_EXPLORER_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/device-explorer/tools}
WASM=wasm32-unknown-unknown
CONDA_RUST=1.96
export BINARY=${CARGO_TARGET_DIR:-$PWD/target}/release/device-explorer
mkdir -p "$CACHE/bin"
export PATH="$CACHE/bin:$PATH"

say() { printf '==> %s\n' "$*" >&2; }
has() { command -v "$1" >/dev/null; }

fail() {
  printf 'error: %s\n hint: %s\n' "$1" "$2" >&2
  exit 1
}

# from_conda "PROGRAM…" PACKAGE…: only the programs go on PATH, so conda's compilers and libraries shadow nothing.
from_conda() {
  local programs=$1 prefix="$CACHE/conda/${2%%[=>]*}" conda program
  shift
  conda=$(command -v micromamba || command -v mamba || command -v conda) || return 1
  say "installing $* from conda-forge into $prefix"
  rm -rf "$prefix"
  "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 || return 1
  for program in $programs; do ln -sf "$prefix/bin/$program" "$CACHE/bin/"; done
  hash -r
}

from_cargo() {
  say "building $* into $CACHE (a few minutes, once)"
  CARGO_PROFILE_RELEASE_OPT_LEVEL=1 CARGO_PROFILE_RELEASE_LTO=off cargo install --quiet --force --root "$CACHE" "$@" >&2
  hash -r
}

has_wasm_target() { has rustc && [ -d "$(rustc --print target-libdir --target $WASM 2>/dev/null)" ]; }

need_rust() {
  has_wasm_target && return
  if has rustup; then
    say "adding the $WASM target with rustup"
    rustup target add $WASM >&2 && has_wasm_target && return
    say "rustup could not add it"
  fi
  from_conda "cargo rustc rustdoc rustfmt cargo-fmt cargo-clippy clippy-driver" "rust=$CONDA_RUST" "rust-std-$WASM" ||
    fail "no Rust with the $WASM target was found" "install rustup or micromamba, then run this again"
}

# need PROGRAM [CONDA_PACKAGE [CRATE]]
need() {
  has "$1" || from_conda "$1" "${2:-$1}" || from_cargo "${3:-$1}"
}

# Its version must be that of the library.
need_wasm_bindgen() {
  local version
  version=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)
  [ "$(wasm-bindgen --version 2>/dev/null)" = "wasm-bindgen $version" ] || from_cargo wasm-bindgen-cli --version "$version"
}

need_trunk() {
  need trunk
  need_wasm_bindgen
}

need_node() {
  has npm || from_conda "node npm npx" "nodejs>=20" || fail "Node.js was not found" "install Node.js 20 or later"
  if [ ! node_modules/.package-lock.json -nt package-lock.json ]; then
    say "installing the JavaScript test tools into node_modules"
    npm ci --no-audit --no-fund >&2
  fi
}

need_chromium() {
  has chromedriver && { has chromium || has chromium-browser || has google-chrome; } && return
  if [ "$(. /etc/os-release 2>/dev/null && echo "$ID")" = debian ]; then chromium_from_debian; else chrome_for_testing; fi
  hash -r
}

# from_debian FOLDER PACKAGE…: unpacks the packages, and those they need that this system lacks. That takes no root.
from_debian() {
  local home=$1 package
  local apt=(apt-get -qq -o "Dir::State::Lists=$home/lists" -o "Dir::Cache=$home/apt" -o Debug::NoLocking=1)
  shift
  say "unpacking Debian's $* into $home"
  rm -rf "$home"
  mkdir -p "$home/lists/partial" "$home/apt/archives/partial"
  "${apt[@]}" update >&2
  "${apt[@]}" install --yes --reinstall --download-only --no-install-recommends "$@" >&2
  for package in "$home"/apt/archives/*.deb; do dpkg-deb --extract "$package" "$home"; done
  rm -rf "$home/lists" "$home/apt"
}

libraries_in() { find "$1" -name 'lib*.so*' -printf '%h\n' | sort -u | paste -sd:; }

chromium_from_debian() {
  local home="$CACHE/chromium" libraries
  from_debian "$home" chromium chromium-common chromium-driver fonts-dejavu-core
  echo "<fontconfig><dir>$home/usr/share/fonts</dir><cachedir>$home/fonts</cachedir>
    <include ignore_missing=\"yes\">/etc/fonts/fonts.conf</include></fontconfig>" >"$home/fonts.conf"
  libraries=$(libraries_in "$home")
  launcher chromium "LD_LIBRARY_PATH='$libraries' FONTCONFIG_FILE='$home/fonts.conf' exec '$home/usr/lib/chromium/chromium'"
  launcher chromedriver "LD_LIBRARY_PATH='$libraries' exec '$home/usr/bin/chromedriver'"
}

chrome_for_testing() {
  need_node
  say "downloading Chrome for Testing and its driver into $CACHE/chrome"
  local install=(npx --no-install browsers install --path "$CACHE/chrome" --format '{{path}}')
  local chrome driver
  chrome=$("${install[@]}" chrome@stable)
  driver=$("${install[@]}" chromedriver@stable)
  launcher chromium "exec '$chrome'"
  launcher chromedriver "exec '$driver'"
}

launcher() {
  printf '#!/bin/sh\n%s "$@"\n' "$2" >"$CACHE/bin/$1"
  chmod +x "$CACHE/bin/$1"
}

# conda-forge's Firefox expects the system to have GTK and ALSA, which a server does not.
need_firefox() {
  has firefox && return
  from_conda "" firefox gtk3 alsa-lib || fail "Firefox was not found" "put it on PATH, or install micromamba"
  launcher firefox "LD_LIBRARY_PATH='$CACHE/conda/firefox/lib' exec '$CACHE/conda/firefox/bin/firefox'"
}

# Slurm, pdsh and ip. Unpacked ones stay out of $CACHE/bin, because they run only with the variables that this sets.
need_launchers() {
  local home="$CACHE/launchers" program
  PATH="$PATH:/usr/sbin"
  has slurmctld && has slurmd && has slurmstepd && has srun && has sinfo && has pdsh && has ip && return
  if [ ! -d "$home/programs" ]; then
    has apt-get || fail "Slurm and pdsh were not found" "install Slurm with its daemons, pdsh and iproute2"
    from_debian "$home" slurmctld slurmd slurm-client slurm-wlm-basic-plugins pdsh iproute2
    # These programs act on the name that they were started by.
    mkdir "$home/programs"
    for program in slurmctld slurmd slurmstepd; do ln -s "$home/usr/sbin/$program"* "$home/programs/$program"; done
    ln -s "$home"/usr/bin/{srun,sinfo} "$(find "$home" -type f -path '*bin/ip')" "$home/programs/"
    ln -s "$home/usr/bin/pdsh.bin" "$home/programs/pdsh"
  fi
  PATH="$home/programs:$PATH"
  LD_LIBRARY_PATH=$(libraries_in "$home")
  SLURM_PLUGINS=$(echo "$home"/usr/lib/*/slurm-wlm)
  PDSH_MODULE_DIR=$(echo "$home"/usr/lib/*/pdsh)
  export LD_LIBRARY_PATH SLURM_PLUGINS PDSH_MODULE_DIR
}

# need_python NAME REQUIREMENT…: makes the environment $CACHE/python/NAME.
need_python() {
  local home="$CACHE/python/$1"
  shift
  [ "$(cat "$home/requirements" 2>/dev/null)" = "$*" ] && return
  say "installing $* into $home"
  # `set -e` does not hold where the caller tests the result.
  python3 -m venv "$home" && "$home/bin/pip" install --quiet "$@" >&2 && echo "$*" >"$home/requirements"
}

need_wheel_tools() {
  need_python wheels maturin==1.17.3 ziglang==0.17.1 patchelf==0.19.3.0
  PATH="$CACHE/python/wheels/bin:$PATH"
}
