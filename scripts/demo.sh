#!/usr/bin/env bash
# Builds the toolkit, trains its models on a little Wikipedia or on your corpus, and prints scores and neighbours.
#
#   scripts/demo.sh [CORPUS]
#
# Its files go to OUTPUT_DIR, or else to outputs/demo.
set -euo pipefail
# shellcheck source=scripts/environment.sh
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"

if (($# > 1)) || [[ $# == 1 && ! -f $1 ]]; then
    echo "Usage: scripts/demo.sh [CORPUS], where CORPUS is a text file that exists" >&2
    exit 2
fi
if ! command -v ngram2vec >/dev/null || ! python -c "import gensim" 2>/dev/null; then set_up demo; fi
out=${OUTPUT_DIR:-$ROOT/outputs/demo}
mkdir -p "$out"
out=$(cd "$out" && pwd)
log=$out/log.txt
: >"$log"
logged() { "$@" >>"$log" 2>&1 || { tail -n 1 "$log" >&2; exit 1; }; }

corpus=${1:-$out/corpus.txt}
logged python "$ROOT/scripts/demo_data.py" "$out"
(($#)) || logged ngram2vec clean --input_file "$out/raw.txt" --output_file "$corpus"
[[ $corpus == /* ]] || corpus=$PWD/$corpus
cd "$out"

# Settings for half a million words. Those of pipeline.sh that are in the environment take precedence.
export MIN_COUNT=${MIN_COUNT:-5} WIN=${WIN:-5} SUB=${SUB:-1e-3} SIZE=${SIZE:-100} SGNS_ITER=${SGNS_ITER:-10}
export X_MAX=${X_MAX:-10} CDS=${CDS:-0.75} SIMILARITY_SETS=ws353,simlex ANALOGY_SETS=google MODELS=sgns,glove,ppmi,svd
for contexts in uni_uni uni_bi; do
    echo "Training SGNS, GloVe, PPMI and SVD on $contexts pairs" >&2
    logged bash "$ROOT/scripts/$contexts.sh" "$corpus" "$contexts"
    awk -v contexts="$contexts" 'NR > 1 { print contexts " " $0 }' "$contexts/scores.tsv"
done >rows.tsv
echo "Training CBOW with character n-grams and word bigrams" >&2
logged ngram2vec corpus2cbow --corpus_file "$corpus" --model_file cbow.n2v --size "$SIZE" --min_count "$MIN_COUNT" \
    --sub "$SUB" --iter "${CBOW_ITER:-15}" --lr 0.2 --order 2 --char_buckets 200000 --ngram_buckets 200000
score_rows "cbow-char-bi" cbow.n2v 2>>"$log" >>rows.tsv
echo "Training vectors for bigrams too" >&2
MODELS=sgns logged bash "$ROOT/scripts/bi_bi.sh" "$corpus" bi_bi

echo
awk -F '\t' -v OFS='\t' '
    BEGIN { print "model", "WordSim-353", "SimLex-999", "Google add / mul" }
    { score[$2] = $4; seen[$2] = $3 }
    $2 == "google" { print $1, score["ws353"], score["simlex"], score["google"] }
    END { print "seen/total", seen["ws353"], seen["simlex"], seen["google"] }' rows.tsv | align
echo
echo "uni_uni has words as contexts; uni_bi has bigrams too."
(($#)) || echo "Scores on half a million words are low; the papers use a billion. Try scripts/demo.sh YOUR_CORPUS."
echo
ngram2vec distance --vector_file bi_bi/sgns.n2v --top_num 5 --query water --query "united states"
ngram2vec distance --vector_file cbow.n2v --top_num 3 --query philosofical
echo
echo "The vectors, and the log of every command, are in $out."
