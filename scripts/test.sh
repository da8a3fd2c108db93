#!/usr/bin/env bash
# Installs what the checks need, and runs them all. Arguments go to pytest.
# The tests against the peers' recorded outputs run if NGRAM2VEC_TEST_DATA names the folder that has those.
set -euo pipefail
# shellcheck source=scripts/environment.sh
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"

# pip compiles fastText, which takes a third less time without debugging symbols.
CPPFLAGS="${CPPFLAGS:-} -g0" set_up test
cd "$ROOT"
# The tests start hundreds of processes, and under PYTHONDONTWRITEBYTECODE each would compile the package.
python -m compileall -q ngram2vec
ruff check .
ruff format --check .
cython-lint ngram2vec/_kernels/*.pyx ngram2vec/_kernels/*.pxd
shellcheck --external-sources scripts/*.sh scripts/papers/*.sh .ci/run
lint-imports --no-cache --no-logo
mypy
pytest --quiet --numprocesses auto --dist loadgroup "$@"
