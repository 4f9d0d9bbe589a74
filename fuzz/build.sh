#!/bin/bash
# Builds the fuzz targets as OSS-Fuzz expects: with $CC, $CXX, their flags and $LIB_FUZZING_ENGINE,
# in $WORK. Each goes to $OUT with its seeds and its dictionary, and needs no shared library but
# the system's. The machine needs what `scripts/install-packages --list fuzz` names.
#
# usage: fuzz/build.sh
set -euo pipefail
: "${CC:?}" "${CXX:?}" "${LIB_FUZZING_ENGINE:?}"
out=$(realpath "${OUT:?}") work=$(realpath "${WORK:?}")
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"

mapfile -t targets < <(basename --suffix .c fuzz/*.c)

# A plain build writes the seeds.
(
  unset CC CXX CFLAGS CXXFLAGS
  configure "$work/plain" -DCMAKE_BUILD_TYPE=None -DHEAPDEX_BUILD_PLUGIN=OFF \
    -DHEAPDEX_WITH_HINTS=OFF
  compile "$work/plain" heapdex-program profdata-merge recording-seeder
  HEAPDEX_BUILD=$work/plain HEAPDEX_TEST_CACHE=$work/cache python3 tests/cli/seeds.py "$work/seeds"
)

# The linker takes a library from the first folder that has it, and this one has only static ones.
mkdir -p "$work/static"
for library in $(PKG_CONFIG_PATH=$work/plain pkg-config --static --libs-only-l heapdex); do
  archive=$($CC -print-file-name="lib${library#-l}.a")
  [[ $library =~ ^-l(heapdex|m|pthread|dl)$ ]] || ln -sf "$archive" "$work/static/"
done

configure "$work/fuzz" -DCMAKE_BUILD_TYPE=None -DHEAPDEX_FUZZ=ON -DHEAPDEX_BUILD_TOOLS=OFF \
  -DHEAPDEX_FUZZ_ENGINE="$LIB_FUZZING_ENGINE" -DHEAPDEX_WITH_{RECORDER,HINTS}=OFF \
  -DCMAKE_EXE_LINKER_FLAGS="-L$work/static"
compile "$work/fuzz" "${targets[@]/#/fuzz-}"

for target in "${targets[@]}"; do
  cp "$work/fuzz/bin/fuzz-$target" "$out/"
  [[ ! -f fuzz/$target.dict ]] || cp "fuzz/$target.dict" "$out/fuzz-$target.dict"
  [[ ! -d fuzz/regressions/$target ]] || cp -r "fuzz/regressions/$target/." "$work/seeds/$target/"
  python3 -m zipfile --create "$out/fuzz-${target}_seed_corpus.zip" "$work/seeds/$target"/*
done
