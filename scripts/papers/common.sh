# shellcheck shell=bash
# What reproduce_zhao.sh and reproduce_gupta.sh share. Sourced, with PAPER, CITATION and TABLES set.

# shellcheck source=scripts/environment.sh
source "$(dirname "${BASH_SOURCE[0]}")/../environment.sh"

: "${SUB_SCALE:=}" "${PUBLISHED:=0}" "${SIZE:=300}" "${ITER:=}" "${DRY_RUN:=0}" "${MEMORY_SIZE:=4}" "${ROWS:=}"

NUMBER='^[0-9]*\.?[0-9]+([eE]-?[0-9]+)?$'

fail() {
    echo "$(basename "$0"): $1" >&2
    exit 2
}

# Sets corpus, out, tables and the settings that follow the corpus.
read_arguments() {
    local word words=()
    for word in "$@"; do
        case $word in
            --dry_run | --dry-run) DRY_RUN=1 ;;
            --published) PUBLISHED=1 ;;
            -h | --help) usage; exit ;;
            -*) fail "takes no $word; see --help" ;;
            *) words+=("$word") ;;
        esac
    done
    ((${#words[@]} >= 2)) || fail "needs CORPUS OUTPUT_DIR [TABLE...]; see --help"
    corpus=${words[0]} out=${words[1]} tables=("${words[@]:2}")
    # shellcheck disable=SC2153
    ((${#tables[@]})) || read -ra tables <<<"$TABLES"
    for word in "${tables[@]}"; do
        [[ $word == ? && $TABLES == *[$word]* && $word != " " ]] || fail "the paper has no table $word; it has $TABLES"
    done
    [[ -e $corpus || ${TOKENS:-} ]] || fail "$corpus: no such file"
    [[ $SEEDS =~ ^[1-9][0-9]*$ ]] || fail "SEEDS is $SEEDS; it is the number of runs of each row"
    [[ $SIZE =~ ^[1-9][0-9]*$ ]] || fail "SIZE is $SIZE; it is the number of dimensions"
    [[ ${SUB_SCALE:-1} =~ $NUMBER ]] || fail "SUB_SCALE is $SUB_SCALE; it takes a number"
    [[ $DRY_RUN == [01] ]] || fail "DRY_RUN is $DRY_RUN; it can be 0 or 1"
    [[ $PUBLISHED == [01] ]] || fail "PUBLISHED is $PUBLISHED; it can be 0 or 1"
    [[ ${TOKENS:-1} =~ $NUMBER ]] || fail "TOKENS is $TOKENS; it takes a number, such as 1e9"
    [[ ! ${TOKENS:-} ]] || ((DRY_RUN)) || fail "TOKENS needs --dry_run"
    command -v ngram2vec >/dev/null || set_up plot
    suffixes=(md tex csv svg)
    if ! package_python -c 'import importlib.util as it; exit(not it.find_spec("matplotlib"))'; then
        echo "The plots are left out, since they need matplotlib: pip install '.[plot]'" >&2
        unset 'suffixes[3]'
    fi
    follow_the_corpus
    ((DRY_RUN)) || mkdir -p "$out"
}

# Sets the variables that settings.py describes, to their published values or to those for this corpus. Unless the
# user has set the epochs or the subsampling, `checked` has the flag that makes it an error to learn nothing.
# shellcheck disable=SC2034 # the scripts use them
follow_the_corpus() {
    local assignments
    assignments=$(package_python "$ROOT/scripts/papers/settings.py" "$corpus" "$SIZE" ${TOKENS:+"$TOKENS"})
    eval "$assignments"
    checked=
    [[ $ITER$SUB_SCALE${SUB:-}${WINDOW_SUB:-}${SENT2VEC_SUB:-}${SGNS_ITER:-}${GLOVE_ITER:-} ]] || checked=--require_learning
    ((PUBLISHED)) || return 0
    min_count=10 subword_min_count=5 window_sub=1e-4 x_max=100
    sgns_lr=0.025 cbow_lr=0.05 skipgram_lr=0.05
    sub_scale=1 sgns_iter_scale=1 glove_iter_scale=1 subword_iter_scale=1
}

# Now, so that a missing test set does not show only after hours.
fetch() {
    local name
    for name in "$@"; do
        ((DRY_RUN)) || [[ -f $name ]] || ngram2vec data "$name" >/dev/null
    done
}

# threshold PUBLISHED SCALE and epochs PUBLISHED SCALE: print the product, as a value that the flag takes.
threshold() { LC_ALL=C awk -v t="$1" -v scale="$2" 'BEGIN { printf "%g", (t * scale < 1 ? t * scale : 1) }'; }
epochs() { LC_ALL=C awk -v n="$1" -v scale="$2" 'BEGIN { printf "%d", n * scale + 0.5 }'; }

# run COMMAND [FLAG...]: runs it once, however many rows ask for it. A dry run prints it.
ran=$'\n'
run() {
    resources_for "$1"
    local line
    line=$(printf '%q ' ngram2vec "$@" ${resources[@]+"${resources[@]}"})
    [[ $ran != *$'\n'"$line"$'\n'* ]] || return 0
    ran+=$line$'\n'
    if ((DRY_RUN)); then echo "$line"; else stage "$@" >&2 || exit; fi
}

# run_trainer VECTORS COMMAND [FLAG...]: runs it with checkpoints, in a folder beside VECTORS. A checkpoint of another
# corpus or of other settings stops the script. Only the checkpoint from which VECTORS was then finished is removed.
run_trainer() {
    local model=$1 folder=${1%.n2v}.checkpoints
    local checkpoint=$folder/checkpoint.n2v
    set -- "${@:2}" --checkpoint_dir "$folder"
    if ((DRY_RUN)) || [[ ! -d $checkpoint ]]; then
        run "$@"
    elif ! tolerating "checkpoint.n2v: was made with another" run "$@"; then
        fail "$checkpoint is kept; repeat the settings that made it, name another OUTPUT_DIR, or delete it"
    fi
    if ((!DRY_RUN)) && [[ -d $checkpoint && ! $checkpoint/meta.json -nt $model/meta.json ]]; then
        package_python "$ROOT/scripts/papers/remove_checkpoint.py" "$checkpoint"
    fi
}

# has_glove ROW: trains the first run of a row of GloVe, and is false if the corpus is too small for that.
has_glove() { ((DRY_RUN)) || ! is_wanted "$1" || glove_learns train "$1" 1; }

# vocabulary ORDER MIN_COUNT: makes it, and sets vocab.
vocabulary() {
    vocab=$out/vocab-order$1-min$2.n2v
    run corpus2vocab --corpus_file "$corpus" --vocab_file "$vocab" --feature ngram --order "$1" --min_count "$2" \
        --memory_size "$MEMORY_SIZE" --reuse
}

# is_wanted ROW: is true if ROWS asks for it.
offered=() any_wanted=0
is_wanted() {
    [[ " ${offered[*]-} " == *" $1 "* ]] || offered+=("$1")
    [[ ! $ROWS || $1 =~ $ROWS ]] && any_wanted=1
}

# contrast NAME ROW...: trains the rows that ROWS wants, with the script's own `train ROW SEED`, and compares them
# with the first on the array `tests`, into NAME.json. The array `protocol` has further flags.
contrast() {
    local name=$1 row seed test words=()
    shift
    for row in "$@"; do
        is_wanted "$row" || continue
        for ((seed = 1; seed <= SEEDS; seed++)); do
            train "$row" "$seed"
            words+=("$row=$out/$row-seed$seed.n2v")
        done
    done
    ((${#words[@]})) || return 0
    # shellcheck disable=SC2154 # the script sets them
    for test in "${tests[@]}"; do words+=(--test_file "$test"); done
    # shellcheck disable=SC2154
    run compare "${words[@]}" "${protocol[@]}" --output_file "$out/$name.json"
    results+=("$out/$name.json")
}

# publish NAME TITLE: makes one table of the files in `results`, beside the paper's figures, saves it in each format
# as NAME.*, and prints it. Its note has the settings that those files record.
results=()
publish() {
    local suffix writer=(package_python "$ROOT/scripts/papers/tables.py" "$PAPER" "$1")
    if ((!DRY_RUN && ${#results[@]})); then
        # shellcheck disable=SC2154 # settings.py sets it
        writer+=("${results[@]}" --caption "$2 of $CITATION, on $size_text tokens of ${CORPUS_NAME:-$(basename "$corpus")}.")
        for suffix in "${suffixes[@]}"; do writer+=(--output_file "$out/$1.$suffix"); done
        "${writer[@]}" >/dev/null
        cat "$out/$1.md"
        echo
    fi
    results=()
}

# Ends the script. A dry run then prints what its commands will cost.
finish() {
    ((any_wanted)) || fail "ROWS=$ROWS matches no row of these tables; they have ${offered[*]}"
    # shellcheck disable=SC2154 # settings.py sets it
    ((!DRY_RUN)) || package_python "$ROOT/scripts/papers/estimate.py" "$n_tokens" ${THREADS_NUM:+--threads_num "$THREADS_NUM"} <<<"$ran"
}
