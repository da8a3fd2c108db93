#!/usr/bin/env bash
# Runs the pipeline of Zhao et al. (2017): it trains SGNS, GloVe, PPMI and SVD on a corpus, and prints their scores.
#
#   scripts/pipeline.sh CORPUS OUTPUT_DIR
#
# CORPUS has one sentence on each line, with blanks between its tokens; `ngram2vec clean` makes such a file. The
# vectors are saved as OUTPUT_DIR/MODEL.n2v. A second run skips each stage whose output is current.
#
# The settings are environment variables, as in `WIN=5 MODELS=sgns,svd scripts/pipeline.sh corpus.txt outputs`.
# Those that are `auto` follow the size of the corpus, and the log shows the values that were chosen.
#
#   MODELS=sgns,glove,ppmi,svd     The models to train. GloVe is left out if the corpus is too small for it.
#   INPUT_ORDER=1 OUTPUT_ORDER=1   The most words in a centre and in a context.
#   OVERLAP=1                      0 keeps n-grams that share words from pairing.
#   MIN_COUNT=auto                 Words and n-grams that occur less often are left out.
#   WIN=auto SUB=auto              The window, and the threshold of subsampling.
#   SIZE=300 SEED=7                The number of dimensions, and the seed of all random draws.
#   SGNS_ITER=auto SGNS_LR=auto    The epochs and the learning rate of SGNS.
#   NEGATIVE=5                     The negative samples of SGNS.
#   GLOVE_ITER=auto X_MAX=auto     The epochs of GloVe, and the count from which a cell has full weight.
#   CDS=1 NEG=1 EIG=0.5            The smoothing and the shift of PPMI, and the power of the singular values.
#   SIMILARITY_SETS ANALOGY_SETS   Paths, or names that `ngram2vec data` lists, with commas between them. They are
#                                  the paper's sets unless given. An empty value skips that evaluation.
#   MEMORY_SIZE=4 THREADS_NUM      The gigabytes for buffers, and the number of threads.
#   TOKENIZED=0                    1 passes --tokenized, for a corpus whose tokens look like raw text.
#   TEMP_DIR SCHEDULER             The folder for temporary files, and the address of a Dask scheduler.
set -euo pipefail
# shellcheck source=scripts/environment.sh
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"

: "${INPUT_ORDER:=1}" "${OUTPUT_ORDER:=1}" "${OVERLAP:=1}" "${MODELS:=sgns,glove,ppmi,svd}"
: "${MIN_COUNT:=auto}" "${WIN:=auto}" "${SUB:=auto}" "${SIZE:=300}" "${SEED:=7}" "${MEMORY_SIZE:=4}"
: "${SGNS_ITER:=auto}" "${SGNS_LR:=auto}" "${NEGATIVE:=5}" "${GLOVE_ITER:=auto}" "${X_MAX:=auto}"
: "${CDS:=1}" "${NEG:=1}" "${EIG:=0.5}"
: "${SIMILARITY_SETS=ws353_similarity,ws353_relatedness,bruni_men,radinsky_mturk,luong_rare,sim999}"
: "${ANALOGY_SETS=google,semantic,syntactic,msr}"

# uni_uni.sh, uni_bi.sh and bi_bi.sh set the two orders, and name themselves in PIPELINE_NAME and PIPELINE_ABOUT.
if [[ " $* " == *" -h "* || " $* " == *" --help "* ]]; then
    if [[ ${PIPELINE_ABOUT:-} ]]; then
        echo "$PIPELINE_ABOUT"
        usage | sed "s/pipeline.sh/$PIPELINE_NAME/; /INPUT_ORDER/d"
    else
        usage
    fi
    exit
fi
if (($# != 2)); then
    echo "${PIPELINE_NAME:-pipeline.sh}: needs CORPUS OUTPUT_DIR; see --help" >&2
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
        --size "$SIZE" --iter "$SGNS_ITER" --lr "$SGNS_LR" --negative "$NEGATIVE"
fi

# 4. GloVe fits the pairs' counts. It damps frequent pairs itself, so its counts are not subsampled.
if wanted glove; then
    run corpus2counts "${pairs[@]}" --sub 0 --counts_file "$out/glove_counts.n2v" --memory_size "$MEMORY_SIZE"
    glove_learns run counts2glove --counts_file "$out/glove_counts.n2v" --input_vector_file "$out/glove.n2v" \
        --size "$SIZE" --iter "$GLOVE_ITER" --x_max "$X_MAX" --seed "$SEED" || {
        ((${#models[@]} > 1)) || exit 1
        read -ra models <<<"${models[*]/glove/}"
    }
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
