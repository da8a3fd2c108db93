"""A program written against a release keeps working. stored/version1/interface.json was made by release
074f51e, and is never made again: later releases may add to what it lists, and may widen a range."""

import inspect
import json
import re
import shutil
from pathlib import Path

import pytest
from helpers import ROOT

import ngram2vec

RELEASED = json.loads((ROOT / "tests/stored/version1/interface.json").read_text())
SCRIPT_VARIABLES = {
    "demo.sh": "MIN_COUNT WIN SUB SIZE SGNS_ITER X_MAX CDS",
    "test.sh": "PYTHON",
    "fuzz.sh": "",
    "uni_uni.sh": "",
    "uni_bi.sh": "",
    "bi_bi.sh": "",
    "pipeline.sh": "INPUT_ORDER OUTPUT_ORDER OVERLAP MIN_COUNT WIN SUB SIZE SEED MODELS SGNS_ITER NEGATIVE "
    "GLOVE_ITER X_MAX CDS NEG EIG MEMORY_SIZE THREADS_NUM TEMP_DIR SCHEDULER SIMILARITY_SETS ANALOGY_SETS",
    "reproduce_zhao.sh": "SUB SUB_SCALE SEEDS WINDOWS MIN_COUNT SIZE SGNS_ITER GLOVE_ITER ITER MEMORY_SIZE "
    "THREADS_NUM TEMP_DIR SCHEDULER DRY_RUN",
    "reproduce_gupta.sh": "SUB_SCALE WINDOW_SUB SEEDS SIZE MIN_COUNT ITER BUCKETS MEMORY_SIZE THREADS_NUM "
    "TEMP_DIR SCHEDULER DRY_RUN",
}
each_command = pytest.mark.parametrize("command", RELEASED["defaults"])


@pytest.fixture
def files(own_folder):
    shutil.copytree(ROOT / "tests/stored/version1/pipeline", ".", dirs_exist_ok=True)
    Path("ratings").write_text("cat dog 9\ncat rain 1\nmilk jam 8\n")
    Path("questions").write_text(": food\ncat dog milk jam\n")


def function_of(command):
    return getattr(ngram2vec, "fetch_data" if command == "data" else command)


def accepted_values(name):
    facts = RELEASED["flags"][name]
    samples = {"bool": [True], "str": ["text"], "Path": ["path"]}
    return facts.get("choices") or facts.get("limits") or samples[facts["type"]]


def has(record, names):
    return all(hasattr(record, name) for name in names.split())


def test_names_and_errors():
    assert set(RELEASED["names"]) <= set(ngram2vec.__all__)
    assert all(callable(getattr(ngram2vec, name)) for name in RELEASED["names"])
    for error in (ngram2vec.InputError, ngram2vec.UsageError, ngram2vec.UnknownTokenError):
        assert issubclass(error, ngram2vec.Error)
    assert issubclass(ngram2vec.UnknownTokenError, KeyError)


@each_command
def test_arguments_and_their_defaults(command):
    parameters = inspect.signature(function_of(command)).parameters
    for name, default in RELEASED["defaults"][command].items():
        if default == "positional":
            assert parameters[name].kind is inspect.Parameter.VAR_POSITIONAL
        elif default not in (None, "required") and parameters[name].default != "auto":
            assert parameters[name].default == default, name
    required = {
        name
        for name, parameter in parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY and parameter.default is parameter.empty
    }
    assert required <= {name for name, one in RELEASED["defaults"][command].items() if one == "required"}


@each_command
def test_flags_take_their_whole_range(run, command):
    """A call that lacks its files is refused for that only after all its values have been accepted."""
    lacks_files = r"needs --\w+_file|needs --sentence|name (one or more|a) file"
    flags = RELEASED["defaults"][command]
    for name in (name for name, default in flags.items() if default not in ("positional", "required")):
        facts = RELEASED["flags"][name]
        if facts["type"] == "Path" or name in ("encoding", "errors", "preset"):
            assert f"--{name}=" in run(f"{command} --help").out
            continue
        times = 2 if command in facts.get("repeats_in", ()) else 1
        for value in accepted_values(name):
            spelt = f"--{name} " if value is True else f"--{name} {value} "
            assert re.search(lacks_files, run(f"{command} {spelt * times}", status=2).err), spelt
            with pytest.raises(ngram2vec.UsageError, match=lacks_files):
                function_of(command)(**{name: [value, value] if times == 2 else value})
    for name in (name for name, default in flags.items() if default == "required"):
        assert f"--{name}=" in run(f"{command} --help").out


@pytest.mark.parametrize("preset", RELEASED["presets"])
def test_presets(run, files, preset):
    settings = RELEASED["presets"][preset]
    smaller = {"size": 2} | {name: 9 for name in settings if name.endswith("buckets")}
    function_of(f"corpus2{preset.partition('-')[0]}")(
        corpus_file=["corpus.txt"] * 99, model_file="m.n2v", preset=preset, **smaller
    )
    assert (settings | smaller).items() <= json.loads(Path("m.n2v/meta.json").read_text())["options"].items()


def test_other_spellings(run, files):
    flags = "--corpus_file corpus.txt words.txt --vocab_file=v --min_count 1 --processes_num 2"
    run(f"corpus2vocab_multiproc {flags}")
    assert "cats 1\n" in Path("v").read_text()
    assert run("help clean").out == run("clean -h").out
    assert run("--version").out.startswith("ngram2vec ")


def test_the_keys_of_json(run, files):
    def printed(line):
        return json.loads(run(f"{line} --json").out)

    settings = {"vectors", "tokens", "sparse", "ensemble", "normalize", "case"}
    similarity = printed("similarity_eval --input_vector_file svd.n2v --test_file ratings")
    assert similarity.keys() >= {"test", "seen", "total", "spearman", "settings"}
    assert similarity["settings"].keys() >= settings
    analogy = printed("analogy_eval --input_vector_file svd.n2v --test_file questions")
    assert analogy.keys() >= {"test", "seen", "total", "add", "mul", "candidates", "sections", "settings"}
    assert analogy["sections"]["food"].keys() >= {"seen", "total", "add", "mul"}
    assert analogy["settings"].keys() >= settings | {"protocol", "epsilon"}
    neighbours = printed("distance --vector_file svd.n2v --query cat")
    assert neighbours.keys() >= {"query", "known", "words", "ngrams", "others"}
    assert printed("info svd.n2v").keys() >= {"path", "kind", "format", "statistics", "settings", "commands"}

    run("compare svd.n2v glove.txt --test_file ratings --output_file table.json")
    table = json.loads(Path("table.json").read_text())
    assert table.keys() >= {"scores", "models", "significance", "signature"}
    columns = "test measure model total known seen runs score deviation low high difference margin p verdict"
    assert table["scores"][0].keys() >= {*columns.split(), "sections"}


def test_what_the_functions_return(files):
    (similarity,) = ngram2vec.similarity_eval(input_vector_file="svd.n2v", test_file="ratings")
    assert has(similarity, "test score settings")
    assert has(similarity.score, "spearman seen total")
    (analogy,) = ngram2vec.analogy_eval(input_vector_file="svd.n2v", test_file=["questions"])
    assert has(analogy.score, "add mul sections seen total candidates")
    assert has(ngram2vec.compare("svd.n2v", "glove.txt", test_file="ratings"), "scores models signature")
    assert has(ngram2vec.distance(vector_file="svd.n2v", query="cat")[0], "query known words ngrams others")
    assert has(ngram2vec.info("svd.n2v")[0], "path kind format statistics settings commands")
    assert has(ngram2vec.fetch_data()[0], "name kind citation path sha256 url")
    assert ngram2vec.preview(sentence="a b") == [("a", "b"), ("b", "a")]
    assert ngram2vec.convert(input_file="svd.n2v", output_file="out") is None


def test_the_members_of_vectors(files):
    with ngram2vec.load(
        path="skipgram.n2v", threads_num=1, temp_dir=".", encoding="utf-8", errors="strict"
    ) as v:
        assert isinstance(v, ngram2vec.Vectors)
        assert (len(v), v.size, list(v), "cat" in v, v["Cat"].shape) == (20, 3, v.tokens, True, (3,))
        assert len(v.neighbours(token="cat", top_num=2).words) == 2
        assert len(v.analogy(a="cat", a_star="dog", b="milk", top_num=2, measure="mul")) == 2
        assert v.embed(sentences=["cat dog", ["milk"]]).shape == (2, 3)
        assert v.to_numpy().shape == v.to_scipy().shape == (20, 3)
        assert has(v, "to_gensim close")


@pytest.mark.parametrize("script", SCRIPT_VARIABLES)
def test_scripts_read_their_variables(script):
    scripts = ROOT / "scripts"
    assert (scripts / script).stat().st_mode & 0o100
    text = "".join(path.read_text() for path in (scripts / script, scripts / "environment.sh"))
    if script == "demo.sh":
        text += (scripts / "pipeline.sh").read_text()
    if script.startswith("reproduce"):
        text += (scripts / "papers/common.sh").read_text()
    assert [name for name in SCRIPT_VARIABLES[script].split() if f"${{{name}" not in text] == []
