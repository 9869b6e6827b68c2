#!/usr/bin/env bash
# Usage: bench/run.sh [FLAG...]
# Installs Node.js 22 and the pinned peers outside the checkout, once, and runs the benchmark.
source "$(dirname "$0")/../.ci/common.sh"

[[ " $* " != *-no-peers* ]] || exec go run ./bench "$@"

PATH=$cache/node/bin:$PATH
if [[ "$(node --version 2>/dev/null)" != v22.* ]]; then
  conda_install "$cache/node" nodejs=22.22.3 || {
    echo "bench: the peers need Node.js 22; install it, or pass -no-peers" >&2
    exit 1
  }
  hash -r
fi

peers=$cache/bench-peers
mkdir -p "$peers"
cp bench/peers/{*.js,*.json,.npmrc} "$peers"
if ! cmp -s "$peers/package-lock.json" "$peers/installed"; then
  (cd "$peers" && npm ci --ignore-scripts --no-audit --no-fund) >&2
  # Where isolated-vm has no binary for this platform, it compiles against this Node's own headers.
  prefix=$(node -p 'path.resolve(process.execPath, "../..")')
  if (cd "$peers" && npm rebuild isolated-vm --nodedir="$prefix") >&2; then
    cp "$peers/package-lock.json" "$peers/installed"
  else
    echo "bench: isolated-vm could not be built, so its rows will fail" >&2
  fi
fi
exec go run ./bench -peers "$peers" "$@"
