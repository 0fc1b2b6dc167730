#!/usr/bin/env bash
# usage: launch.sh C|CXX|CUDA|LINK OPTION... -- LAUNCHER... -- COMPILER ARGUMENT...
#
# Runs a command of a CMake build. If it defines CUCHECK_COMMAND, cucheck++ and
# its OPTIONs take the compiler's place. LAUNCHER is the project's, such as ccache.
set -eu

step=$1
shift
options=()
while [[ $1 != -- ]]; do
  options+=("$1")
  shift
done
shift
launcher=()
while [[ $1 != -- ]]; do
  launcher+=("$1")
  shift
done
shift

mark=-DCUCHECK_COMMAND=
checked=false
previous=
for word; do
  # Ninja moves long commands into a file, which nvcc takes by an option.
  case $word in
    "$mark"*) checked=true ;;
    @*) grep -qse "$mark" -- "${word#@}" && checked=true ;;
    --options-file=*) grep -qse "$mark" -- "${word#*=}" && checked=true ;;
    *) [[ $previous == --options-file ]] && grep -qse "$mark" -- "$word" && checked=true ;;
  esac
  previous=$word
done
$checked || exec "${launcher[@]}" "$@"
shift

# The flags were chosen for another compiler. Add -Wno-error, since clang has
# other warnings, and -fno-lto, since that linker cannot read clang's bitcode.
case $step in
  C) options+=(--no-nvcc-flags -x c) ;;
  CXX) options+=(--no-nvcc-flags -x c++) ;;
  LINK) options+=(--no-nvcc-flags) ;;
esac
exec "${launcher[@]}" "${0%/share/cucheck/*}/bin/cucheck++" "${options[@]}" "$@" -Wno-error -fno-lto
