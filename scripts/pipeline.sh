#!/usr/bin/env bash
# The whole pipeline of Zhao et al. (2017), from a corpus to a table of scores.
#
#   scripts/pipeline.sh CORPUS OUTPUT_DIR
#
# Each setting below is an environment variable. The defaults are the paper's, which are meant for a billion
# tokens: on less text raise SUB, to 1e-4 for 60 million tokens and to 1e-3 for a million.
# Run again, it skips each stage whose output is current.
set -euo pipefail
# shellcheck source=scripts/environment.sh
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"

: "${INPUT_ORDER:=1}" "${OUTPUT_ORDER:=1}" # the most words in a centre and in a context
: "${OVERLAP:=1}"                          # 0 keeps n-grams that share words from pairing
: "${MIN_COUNT:=10}" "${WIN:=2}" "${SUB:=1e-5}" "${SIZE:=300}" "${SEED:=7}"
: "${MODELS:=sgns,glove,ppmi,svd}"
: "${SGNS_ITER:=3}" "${NEGATIVE:=5}" "${GLOVE_ITER:=25}" "${X_MAX:=100}" "${CDS:=1}" "${NEG:=1}" "${EIG:=0.5}"
: "${MEMORY_SIZE:=4}" "${THREADS_NUM:=}" "${TEMP_DIR:=}"
: "${SCHEDULER:=}" # the address of a Dask scheduler, for the vocabulary, the counts, PPMI and the SVD
# Paths, or names that `ngram2vec data` lists, with commas between them. Empty skips the evaluation.
: "${SIMILARITY_SETS=ws353_similarity,ws353_relatedness,bruni_men,radinsky_mturk,luong_rare,sim999}"
: "${ANALOGY_SETS=google,semantic,syntactic,msr}"

if (($# != 2)); then
    echo "Usage: uni_uni.sh, uni_bi.sh, bi_bi.sh or pipeline.sh CORPUS OUTPUT_DIR; the settings are in pipeline.sh" >&2
    exit 2
fi
corpus=$1 out=$2
IFS=', ' read -ra models <<<"$MODELS"
for model in "${models[@]}"; do
    [[ $model =~ ^(sgns|glove|ppmi|svd)$ ]] || { echo "MODELS has $model; it can have sgns, glove, ppmi, svd" >&2; exit 2; }
done
[[ $OVERLAP == [01] ]] || { echo "OVERLAP is $OVERLAP; it can be 0 or 1" >&2; exit 2; }
command -v ngram2vec >/dev/null || set_up

wanted() { [[ " ${models[*]} " == *" $1 "* ]]; }
run() { stage "$@" --reuse; }

# 0. Fetch the test sets now, so that a missing one does not show only after hours.
IFS=, read -ra tests <<<"$SIMILARITY_SETS,$ANALOGY_SETS"
for name in "${tests[@]}"; do
    [[ -z $name || -f $name ]] || ngram2vec data "$name" >/dev/null
done
mkdir -p "$out"

# 1. The vocabulary: words, and n-grams up to the higher of the two orders.
run corpus2vocab --corpus_file "$corpus" --vocab_file "$out/vocab.n2v" --min_count "$MIN_COUNT" \
    --feature ngram --order $((INPUT_ORDER > OUTPUT_ORDER ? INPUT_ORDER : OUTPUT_ORDER)) --memory_size "$MEMORY_SIZE"

# 2. What makes a pair. corpus2pairs would write the pairs to a file; the stages below draw them as they go.
pairs=(--corpus_file "$corpus" --vocab_file "$out/vocab.n2v" --win "$WIN" --seed "$SEED")
if ((INPUT_ORDER > 1 || OUTPUT_ORDER > 1)); then
    pairs+=(--cooccur ngram_ngram --input_order "$INPUT_ORDER" --output_order "$OUTPUT_ORDER")
    if ((OVERLAP)); then pairs+=(--overlap); fi
fi

# 3. SGNS learns from the pairs themselves.
if wanted sgns; then
    run corpus2sgns "${pairs[@]}" --sub "$SUB" --input_vector_file "$out/sgns.n2v" \
        --size "$SIZE" --iter "$SGNS_ITER" --negative "$NEGATIVE"
fi

# 4. GloVe fits the pairs' counts. It damps frequent pairs itself, so its counts are not subsampled.
if wanted glove; then
    run corpus2counts "${pairs[@]}" --sub 0 --counts_file "$out/glove_counts.n2v" --memory_size "$MEMORY_SIZE"
    run counts2glove --counts_file "$out/glove_counts.n2v" --input_vector_file "$out/glove.n2v" \
        --size "$SIZE" --iter "$GLOVE_ITER" --x_max "$X_MAX" --seed "$SEED"
fi

# 5. PPMI reweighs the counts into sparse vectors, and SVD compresses those into dense ones.
if wanted ppmi || wanted svd; then
    run corpus2counts "${pairs[@]}" --sub "$SUB" --counts_file "$out/counts.n2v" --memory_size "$MEMORY_SIZE"
    run counts2ppmi --counts_file "$out/counts.n2v" --ppmi_file "$out/ppmi.n2v" --cds "$CDS" --neg "$NEG" \
        --memory_size "$MEMORY_SIZE"
fi
if wanted svd; then
    run ppmi2svd --ppmi_file "$out/ppmi.n2v" --svd_file "$out/svd.n2v" --size "$SIZE" --eig "$EIG" --seed "$SEED"
fi

# 6. Scores: Spearman's correlation for similarity, and 3CosAdd / 3CosMul for analogies.
{
    printf 'model\ttest\tseen/total\tscore\n'
    for model in "${models[@]}"; do score_rows "$model" "$out/$model.n2v"; done
} >"$out/scores.tsv.part"
mv "$out/scores.tsv.part" "$out/scores.tsv"
align <"$out/scores.tsv"
