# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the top of the tree.

script=$(realpath "$0")
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# The distribution's Python modules are visible only to its own interpreter.
export PATH=/usr/bin:$PATH
cores=$(nproc)

# Prints the comment at the top of the script, and exits.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$script" >&2
  exit 2
}

# configure DIR [CMAKE-OPTION...]
configure() {
  local generator=()
  [[ -e $1/CMakeCache.txt ]] || generator=(-G Ninja)
  cmake -S . -B "$@" "${generator[@]}" --log-level=WARNING >/dev/null
}

# compile DIR [TARGET...]: away from a terminal, it speaks only of a failure.
compile() {
  local command=(cmake --build "$1" --parallel "$cores") log
  (($# == 1)) || command+=(--target "${@:2}")
  if [[ -t 1 ]]; then
    "${command[@]}"
  elif ! log=$("${command[@]}" 2>&1); then
    grep -v '^\[' <<<"$log" >&2
    return 1
  fi
}
