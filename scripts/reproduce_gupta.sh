#!/usr/bin/env bash
# Makes Tables 1 and 2 of Gupta et al. (2019) on your corpus, with the published figures beside them.
#
#   scripts/reproduce_gupta.sh [--dry_run] CORPUS OUTPUT_DIR [TABLE...]
#
# Table N is printed, and saved as OUTPUT_DIR/tableN.md. Run again, the script carries on where it stopped.
# These environment variables override the paper's settings:
#
#   SUB_SCALE=1     Multiplies the thresholds of subsampling, which are meant for 1.7 billion tokens. For T
#                   tokens, take the square root of 1.7e9 / T.
#   WINDOW_SUB      The threshold of CBOW and skip-gram, in place of 1e-4 times SUB_SCALE.
#   SEEDS=5         Runs of each row.
#   SIZE=300, and for all rows alike MIN_COUNT, ITER and BUCKETS
#   MEMORY_SIZE=4  THREADS_NUM  TEMP_DIR  SCHEDULER
set -euo pipefail
PAPER=gupta TABLES="1 2"
# shellcheck source=scripts/papers/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/papers/common.sh"
: "${SEEDS:=5}" "${MIN_COUNT:=}" "${BUCKETS:=}" "${WINDOW_SUB:=}"
read_arguments "$@"
tests=(ws353 ws353_relatedness ws353_similarity sim999 bruni_men luong_rare radinsky_mturk syntactic semantic msr)
protocol=(--protocol gupta)

train() {
    local vectors=$out/$1-seed$2.n2v flags=(--size "$SIZE" --seed "$2" --reuse) sub=${WINDOW_SUB:-$(scaled 1e-4)}
    case $1 in
        glove) # Stanford's defaults: pairs weigh 1 / distance, and a word's two vectors are added.
            vocabulary 1 "${MIN_COUNT:-10}"
            run corpus2counts --corpus_file "$corpus" --vocab_file "$vocab" --win 10 --sub 0 --dirty --distance_weight \
                --counts_file "$out/glove-counts.n2v" --memory_size "$MEMORY_SIZE" --reuse
            run counts2glove --counts_file "$out/glove-counts.n2v" --iter "${ITER:-10}" --x_max 100 "${flags[@]}" \
                --input_vector_file "$out/glove-words-seed$2.n2v" --output_vector_file "$out/glove-contexts-seed$2.n2v"
            run convert --input_file "$out/glove-words-seed$2.n2v" --output_vector_file "$out/glove-contexts-seed$2.n2v" \
                --ensemble add --output_file "$vectors" --reuse ;;
        ngram2vec-bi_bi)
            vocabulary 2 "${MIN_COUNT:-10}"
            run corpus2sgns --corpus_file "$corpus" --vocab_file "$vocab" --cooccur ngram_ngram --input_order 2 \
                --output_order 2 --overlap --win 5 --sub "$(scaled 1e-5)" --iter "${ITER:-3}" "${flags[@]}" \
                --input_vector_file "$vectors" ;;
        *) # The row's name is that of its preset.
            case $1 in
                sent2vec-uni) sub=$(scaled 1e-5) ;;
                sent2vec-bi) sub=$(scaled 5e-5) ;;
                sent2vec-tri) sub=$(scaled 5e-6) ;;
            esac
            if [[ $BUCKETS && $1 == *-char* ]]; then flags+=(--char_buckets "$BUCKETS"); fi
            if [[ $BUCKETS && $1 =~ -(bi|tri)$ ]]; then flags+=(--ngram_buckets "$BUCKETS"); fi
            run "corpus2${1%%-*}" --corpus_file "$corpus" --preset "$1" --sub "$sub" ${ITER:+--iter "$ITER"} \
                ${MIN_COUNT:+--min_count "$MIN_COUNT"} "${flags[@]}" --input_vector_file "$vectors" ;;
    esac
}

fetch "${tests[@]}"
for table in "${tables[@]}"; do
    if ((table == 1)); then
        contrast table1-cbow cbow-char cbow-char-bi cbow-char-tri
        contrast table1-sent2vec sent2vec-uni sent2vec-bi sent2vec-tri
    else
        contrast table2 sent2vec-tri cbow-char-tri cbow-char cbow skipgram-char skipgram glove ngram2vec-bi_bi
    fi
    publish "table$table"
done
