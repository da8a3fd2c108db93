#!/usr/bin/env bash
# Builds the kernels with bounds checks, AddressSanitizer and UndefinedBehaviorSanitizer, runs their tests on
# that build, and feeds it damaged files of every format. It needs GCC on Linux.
#
#   scripts/fuzz.sh [ROUNDS_FOR_EACH_FORMAT [SEED]]
set -euo pipefail
# shellcheck source=scripts/environment.sh
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"

set_up test
copy=$ROOT/build/fuzz
mkdir -p "$copy"
tar -C "$ROOT" -c --exclude='*.so' --exclude=__pycache__ ngram2vec tests setup.py pyproject.toml README.md LICENSE |
    tar -C "$copy" -x
cd "$copy"
NGRAM2VEC_CHECKED=1 NGRAM2VEC_QUICK_BUILD=1 CC=gcc CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all" \
    python setup.py --quiet build_ext --inplace

# Python's own allocator would hide overruns, and pytest's capture of descriptors the reports.
LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so)" PYTHONMALLOC=malloc \
    ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:abort_on_error=1 UBSAN_OPTIONS=abort_on_error=1 \
    OPENBLAS_NUM_THREADS=1 NGRAM2VEC_FUZZ_ROUNDS=${1:-500} NGRAM2VEC_FUZZ_SEED=${2:-} \
    python -m pytest --quiet --capture=sys --show-capture=no tests/kernels tests/formats/test_fuzz.py \
    tests/text/sources/test_fuzz.py
