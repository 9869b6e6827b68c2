# Sourced by the scripts beside it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Tools are installed outside the checkout; internal/testenv looks in the same place.
case "$(uname)" in
Darwin) cache=$HOME/Library/Caches ;;
*) cache=${XDG_CACHE_HOME:-$HOME/.cache} ;;
esac
cache=${SLUICE_DEV_CACHE:-$cache/sluice-dev}

have() { command -v "$1" >/dev/null; }

# conda_install DIR PACKAGE...: installs the packages from conda-forge into DIR, once.
conda_install() {
  local dir=$1
  shift
  [ "$(cat "$dir/installed" 2>/dev/null)" != "$*" ] || return 0
  have micromamba && rm -rf "$dir" &&
    micromamba create --quiet --yes --prefix "$dir" --override-channels --channel conda-forge "$@" &&
    echo "$*" >"$dir/installed"
}
