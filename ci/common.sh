# shellcheck shell=bash
# Sourced by the scripts here: moves to the top of the checkout and defines what they share.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Installs those of the named Debian packages that are missing, through sudo unless run as root.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian: the equivalents of ci/packages.txt must be installed already." >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Ask an administrator to run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq || echo "Some package lists could not be refreshed." >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends -oAcquire::Retries=3 "${missing[@]}" >/dev/null
}

install_build_packages() {
  local packages
  mapfile -t packages < <(grep -v '^#' ci/packages.txt)
  install_packages "${packages[@]}"
  # Kokkos is fetched from the mirror that apt's lists name, and container images ship without lists.
  if ((EUID == 0)) && command -v apt-get >/dev/null && [[ -z $(apt-get indextargets) ]]; then
    apt-get update -qq
  fi
}

# build PRESET [TARGET...]
build() {
  local preset=$1
  shift
  cmake --preset "$preset" --log-level=WARNING
  cmake --build --preset "$preset" --parallel "${JOBS:-$(nproc)}" --target "${@:-all}"
}
