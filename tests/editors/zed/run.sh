#!/usr/bin/env bash
# Builds the Zed extension and runs the scenarios in real Zed, on a virtual display. It is not part of CI.
#
#   tests/editors/zed/run.sh [ARGS]     ARGS go to the test binary; `--build-only` stops before the tests
#
# Needs Debian and micromamba. Zed refuses to run as root, so root's run takes another user's id and has no
# network; that user must be able to read this checkout and $CAIRN_ZED_TOOLS.
set -euo pipefail
cd "$(dirname "$0")/../../.."

tools=${CAIRN_ZED_TOOLS:-/var/tmp/cairn-zed-$EUID}
debian_packages=(xvfb xauth openbox xdotool imagemagick iproute2 fonts-dejavu-core libgl1-mesa-dri libegl1)

mkdir -p "$tools"
[[ -O $tools ]] || { echo "error: $tools belongs to another user; set CAIRN_ZED_TOOLS" >&2; exit 1; }
[[ -d $tools/zed ]] || micromamba create -q -y -p "$tools/zed" -c conda-forge zed=0.226.4
[[ -d $tools/rust ]] || micromamba create -q -y -p "$tools/rust" -c conda-forge rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0
if ! dpkg --status "${debian_packages[@]}" >/dev/null 2>&1; then
  echo "error: first run: apt-get install --no-install-recommends ${debian_packages[*]}" >&2
  exit 1
fi

# Zed builds extensions for WASI, which conda-forge lacks. This target, linked as a component, loads as well.
host=$("$tools/rust/bin/rustc" --print host-tuple)
(
  manifest=$PWD/editor-clients/zed/Cargo.toml
  cd "$tools"
  PATH=$tools/rust/bin:$tools/rust/lib/rustlib/$host/bin:$PATH \
    CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_LINKER=wasm-component-ld \
    cargo build --locked --manifest-path "$manifest" --target wasm32-unknown-unknown --target-dir target
)
[[ ${1:-} != --build-only ]] || exit 0

tests=$(cargo test --test editors --no-run 2>&1 | tee /dev/stderr | sed -n 's/^ *Executable .*(\(.*\))$/\1/p')
export CARGO_BIN_EXE_cairn=${CARGO_TARGET_DIR:-$PWD/target}/debug/cairn
export CAIRN_ZED_WASM=$tools/target/wasm32-unknown-unknown/debug/cairn_zed.wasm
export PATH=$tools/zed/bin:$tools/zed/lib/zed:/usr/local/bin:/usr/bin:/bin:/usr/sbin

run=(xvfb-run --auto-servernum --server-args "-screen 0 1400x900x24" sh -c 'openbox >/dev/null 2>&1 & exec "$@"' -)
if [[ $EUID == 0 ]]; then
  run=(unshare --net sh -c 'ip link set lo up && exec "$@"' - setpriv --reuid=4242 --regid=4242 --clear-groups "${run[@]}")
fi
exec "${run[@]}" "$tests" --ignored --test-threads 1 "${@:-zed::}"
