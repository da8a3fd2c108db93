#!/usr/bin/env bash
# Builds the toolkit, trains its models on a little Wikipedia or on your corpus, and prints scores and neighbours.
#
#   scripts/demo.sh [CORPUS]
#
# CORPUS has one sentence on each line, with blanks between its tokens. The files go to OUTPUT_DIR, or else to
# outputs/demo. The settings follow the size of the corpus. To change them, set SIZE (100 here), CBOW_ITER, or the
# variables that `scripts/pipeline.sh --help` lists.
set -euo pipefail
# shellcheck source=scripts/environment.sh
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"

if [[ ${1:-} == -h || ${1:-} == --help ]]; then
    usage
    exit
fi
if (($# > 1)) || [[ $# == 1 && ! -f $1 ]]; then
    echo "Usage: scripts/demo.sh [CORPUS], where CORPUS is a text file that exists" >&2
    exit 2
fi
if ! command -v ngram2vec >/dev/null || ! package_python -c "import gensim" 2>/dev/null; then set_up demo; fi
out=${OUTPUT_DIR:-$ROOT/outputs/demo}
mkdir -p "$out"
out=$(cd "$out" && pwd)
log=$out/log.txt
: >"$log"
logged() { "$@" >>"$log" 2>&1 || { tail -n 1 "$log" >&2; exit 1; }; }

corpus=${1:-$out/corpus.txt}
logged package_python "$ROOT/scripts/demo_data.py" "$out"
(($#)) || logged ngram2vec clean --input_file "$out/raw.txt" --output_file "$corpus"
[[ $corpus == /* ]] || corpus=$PWD/$corpus
cd "$out"

export SIZE=${SIZE:-100} SIMILARITY_SETS=ws353,simlex ANALOGY_SETS=google MODELS=sgns,glove,ppmi,svd
for contexts in uni_uni uni_bi; do
    echo "Training SGNS, GloVe, PPMI and SVD on $contexts pairs" >&2
    logged bash "$ROOT/scripts/$contexts.sh" "$corpus" "$contexts"
    awk -v contexts="$contexts" 'NR > 1 { print contexts " " $0 }' "$contexts/scores.tsv"
done >rows.tsv
echo "Training CBOW with character n-grams and word bigrams" >&2
logged ngram2vec corpus2cbow --corpus_file "$corpus" --model_file cbow.n2v --size "$SIZE" --order 2 \
    --min_count "${MIN_COUNT:-auto}" --sub "${SUB:-auto}" --iter "${CBOW_ITER:-auto}" --ngram_buckets 200000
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
grep -m 1 "^GloVe is left out" "$log" || true
echo "uni_uni has words as contexts; uni_bi has bigrams too."
(($#)) || echo "Scores on half a million words are low; the papers use a billion. Try scripts/demo.sh YOUR_CORPUS."
echo
ngram2vec distance --vector_file bi_bi/sgns.n2v --top_num 5 --query water --query "united states"
ngram2vec distance --vector_file cbow.n2v --top_num 3 --query philosofical
echo
echo "The vectors, and the log of every command, are in $out."
