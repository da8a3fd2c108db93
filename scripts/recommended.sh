#!/usr/bin/env bash
# Word vectors by one fixed recipe: 300 dimensions for every word that occurs ten times. `ngram2vec train`
# adapts to the corpus, and scores better.
#
#   scripts/recommended.sh CORPUS OUTPUT_DIR
#
# It writes OUTPUT_DIR/vectors.txt. CBOW with character n-grams is good at analogies, and the SVD of PPMI at
# similarity; their principal components together are good at both. docs/train.md has the scores.
# These environment variables override the settings, which were chosen on 16 million tokens:
#
#   CBOW_SUB=1e-4  SVD_SUB=2e-4  The thresholds of subsampling.
#   MIN_COUNT=10  SIZE=300  BUCKETS=2000000  SEED=7  MEMORY_SIZE=4  THREADS_NUM  TEMP_DIR  SCHEDULER
set -euo pipefail
# shellcheck source=scripts/environment.sh
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"
: "${CBOW_SUB:=1e-4}" "${SVD_SUB:=2e-4}" "${MIN_COUNT:=10}" "${SIZE:=300}" "${BUCKETS:=2000000}" "${SEED:=7}" "${MEMORY_SIZE:=4}"

if (($# != 2)); then
    usage >&2
    exit 2
fi
corpus=$1 out=$2
command -v ngram2vec >/dev/null || set_up
mkdir -p "$out"

stage corpus2cbow --corpus_file "$corpus" --min_count "$MIN_COUNT" --win 10 --sub "$CBOW_SUB" --iter 4 --size "$SIZE" \
    --char_buckets "$BUCKETS" --seed "$SEED" --model_file "$out/cbow.n2v" --reuse
stage convert --input_file "$out/cbow.n2v" --ensemble output --output_file "$out/cbow-contexts.n2v" --reuse

stage corpus2vocab --corpus_file "$corpus" --vocab_file "$out/vocab.n2v" --min_count "$MIN_COUNT" \
    --memory_size "$MEMORY_SIZE" --reuse
stage corpus2counts --corpus_file "$corpus" --vocab_file "$out/vocab.n2v" --win 10 --sub "$SVD_SUB" --dirty \
    --distance_weight --seed "$SEED" --counts_file "$out/counts.n2v" --memory_size "$MEMORY_SIZE" --reuse
stage counts2ppmi --counts_file "$out/counts.n2v" --cds 0.75 --ppmi_file "$out/ppmi.n2v" --memory_size "$MEMORY_SIZE" --reuse
stage ppmi2svd --ppmi_file "$out/ppmi.n2v" --size "$SIZE" --eig 0.5 --tolerance 0.1 --seed "$SEED" \
    --svd_file "$out/svd.n2v" --reuse

stage combine "$out/cbow.n2v" "$out/cbow-contexts.n2v" "$out/svd.n2v" --weight 1.2 --weight 0.5 --weight 1 \
    --size "$SIZE" --output_file "$out/vectors.txt"
