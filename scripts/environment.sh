# shellcheck shell=bash
# Sourced by the other scripts.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# set_up [EXTRA]: builds the checkout into its own .venv, unless that is up to date, and puts it on the PATH.
set_up() {
    local venv=$ROOT/.venv extra=${1:-}
    local stamp=$venv/installed-$extra
    [[ -x $venv/bin/pip ]] || "${PYTHON:-python3}" -m venv "$venv"
    if [[ ! -e $stamp || -n $(find "$ROOT"/{pyproject.toml,setup.py,ngram2vec/_kernels} -newer "$stamp" \
        \( -name '*.toml' -o -name '*.py' -o -name '*.pyx' -o -name '*.pxd' -o -name '*.[ch]' \)) ]]; then
        echo "Installing into $venv and building the kernels; this takes about a minute." >&2
        (cd "$ROOT" && "$venv/bin/pip" install --quiet --disable-pip-version-check --editable ".${extra:+[$extra]}")
        touch "$stamp"
    fi
    export PATH=$venv/bin:$PATH
}

# resources_for COMMAND: sets the array `resources` to the flags that THREADS_NUM, TEMP_DIR, SCHEDULER and
# TOKENIZED stand for.
resources_for() {
    resources=(${THREADS_NUM:+--threads_num "$THREADS_NUM"} ${TEMP_DIR:+--temp_dir "$TEMP_DIR"})
    if [[ ${SCHEDULER:-} && $1 =~ ^(corpus2vocab|corpus2counts|counts2ppmi|ppmi2svd)$ ]]; then
        resources+=(--scheduler "$SCHEDULER")
    fi
    if [[ ${TOKENIZED:-0} == 1 && $1 == corpus2* ]]; then resources+=(--tokenized); fi
}

# stage COMMAND [FLAG...]: runs it with those resources, and says how long it took.
stage() {
    local began=$SECONDS
    resources_for "$1"
    echo "== ngram2vec $*" >&2
    ngram2vec "$@" ${resources[@]+"${resources[@]}"} || return
    echo "== $1 took $((SECONDS - began)) s" >&2
}

# tolerating PATTERN COMMAND...: runs the command. It is false if that fails with a message that matches the pattern,
# and any other failure ends the script.
tolerating() {
    local pattern=$1 log status=0
    shift
    { log=$("$@" 2>&1 >&3 | tee >(cat >&2)) || status=$?; } 3>&1
    ((status)) || return 0
    [[ $log =~ $pattern ]] || exit "$status"
    return 1
}

# glove_learns COMMAND...: runs a command that trains GloVe. It is false if the corpus is too small for that.
glove_learns() {
    tolerating "too few for GloVe" "$@" && return
    echo "GloVe is left out, since it learns nothing from so small a corpus." >&2
    return 1
}

# Runs the Python in which ngram2vec is installed.
package_python() {
    local python
    python=$(dirname "$(readlink -f "$(command -v ngram2vec)")")/python
    [[ -x $python ]] || python=${PYTHON:-python3}
    "$python" "$@"
}

# Prints the comment at the head of the running script, which is its help.
usage() { sed -n '2,/^set /s/^# \{0,1\}//p' "$0"; }

# Reads tab-separated rows and prints them in columns.
align() {
    awk -F '\t' '
        { for (i = 1; i <= NF; i++) { cell[NR, i] = $i; if (length($i) > width[i]) width[i] = length($i) }
          count[NR] = NF }
        END { for (row = 1; row <= NR; row++)
                  for (i = 1; i <= count[row]; i++)
                      printf(i < count[row] ? "%-" width[i] + 2 "s" : "%s\n", cell[row, i]) }'
}

# score_rows MODEL VECTORS: prints a tab-separated row for each of SIMILARITY_SETS and ANALOGY_SETS. A set that
# the vectors know too little of to get a score, as in another language, has the evaluator's message and no row.
score_rows() {
    local command sets name tests
    for command in similarity_eval analogy_eval; do
        if [[ $command == similarity_eval ]]; then sets=$SIMILARITY_SETS; else sets=$ANALOGY_SETS; fi
        tests=()
        while IFS= read -r name; do
            [[ -z $name ]] || tests+=(--test_file "$name")
        done < <(tr , '\n' <<<"$sets")
        ((${#tests[@]})) || continue
        resources_for "$command"
        { tolerating "know none of|has no correlation" ngram2vec "$command" --input_vector_file "$2" "${tests[@]}" \
            ${resources[@]+"${resources[@]}"} || true; } |
            awk -v model="$1" -v OFS='\t' '
            NR % 2 { seen = $2; next }
            { test = score = $0; sub(/: [^:]*$/, "", test); sub(/.*\//, "", test); sub(/.*: /, "", score)
              sub(/ /, " / ", score); print model, test, seen, score }'
    done
}
