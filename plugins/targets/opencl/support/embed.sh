#!/bin/sh
# embed.sh SOURCE.cl OBJECT FLAG...: compiles OpenCL C for the device, into an object that holds its binary.
set -e
source=$1 object=$2
shift 2
here=$(dirname "$0")
{
  sed -n 's/^using real = \([a-z0-9]*\);.*/#define REAL_IS_\1/p' op.h
  cat "$here/real.cl"
  printf '#line 1 "%s"\n' "$(printf %s "$source" | tr -c 'A-Za-z0-9_./-' _)"
  cat "$source"
} >"$object.cl"
${CXX:-g++} "$@" -O0 "$here/compile.cpp" -lOpenCL -o "$object.compile"
POCL_CACHE_DIR=$object.cache "$object.compile" "$object.cl" >"$object.cpp"
${CXX:-g++} "$@" -iquote "$here" -iquote . -c "$object.cpp" -o "$object"
