import csv
import json
import re
from dataclasses import asdict
from pathlib import Path

import pytest

from ngram2vec.reports.comparison import Score

NAME = "=1+1 <b>x</b> a|b_$\\c$ 50% [#]"
PUBLISHED = "Their table\nModel;MEN;google:mul\nWORDS;0,7;61%\nbigrams;.71±.01;-\n"


def store(name, rows, n_runs=3, rules="candidates:all case:fold protocol:zhao"):
    """`rows` has for each model its MEN, its two accuracies on Google's questions, and a verdict."""
    scores = [
        Score(test, measure, model, 9 + at, 9, 9, [], row[at], row[at] and 0.01, verdict=row[3], p=0.01)
        for at, (test, measure) in enumerate(
            [("bruni_men", "spearman"), ("google", "add"), ("google", "mul")]
        )
        for model, row in rows.items()
    ]
    models = {model: ["file"] * n_runs for model in rows}
    stored = {"scores": list(map(asdict, scores)), "models": models, "significance": 0.05, "signature": rules}
    Path(name).write_text(json.dumps(stored))


@pytest.fixture(autouse=True)
def results(own_folder):
    store("a.json", {"words": (0.6, 0.5, 0.4, None), "bigrams": (0.7, 0.2, 0.4002, "better")})
    store("b.json", {"other": (0.1, 0.1, None, None), NAME: (-0.25, 0.3, 0.2, "worse")})
    Path("theirs.csv").write_text(PUBLISHED)


def test_a_wide_table_has_the_best_of_each_group_and_the_marks(run):
    run("compare a.json b.json --measure mul --published_file theirs.csv --caption Mine. --output_file t.md")
    caption, _, header, _, words, bigrams, _, other, odd, _, notes = Path("t.md").read_text().splitlines()
    assert (caption, header) == ("Mine.", "| Model | MEN | Google mul |")
    assert words == "| words | .600±.010 (.700) | .400±.010 (.610) |"
    assert bigrams == "| bigrams | **.700**±.010 ▲ (.710) | .400±.010 ▲ |"
    assert other == "| other | **.100**±.010 | – |"
    assert odd.startswith(r"| =1+1 \<b\>x\</b\> a\|b\_\$\\c\$ 50% \[\#\] | -.250±.010 ▼ |")
    assert "3 runs" in notes
    assert "as little as 82% of Google. The best of each group is in bold." in notes


def test_averages_keep_the_measures_apart_and_count_no_part_of_a_test_twice(run):
    runs = {
        ("bruni_men", "spearman"): [0.5, 0.7],
        ("ws353", "spearman"): [0.3, 0.3],
        ("ws353_similarity", "spearman"): [0.9, 0.9],
        ("google", "mul"): [0.2, 0.2],
        ("semantic", "mul"): [0.9, 0.9],
        ("msr", "mul"): [0.4, 0.4],
    }
    scores = [asdict(Score(*task, "words", 9, 9, 9, own, sum(own) / 2)) for task, own in runs.items()]
    stored = {"scores": scores, "models": {"words": ["a", "b"]}, "significance": 0.05, "signature": "s"}
    Path("c.json").write_text(json.dumps(stored))
    printed = run("compare c.json --average --published_file theirs.csv").out.splitlines()
    assert printed[0].endswith("Average Spearman  Average 3CosMul")
    assert printed[1].split()[-2:] == [".450±.071", ".300±.000"]
    assert "Averages are of Spearman over MEN and WS353; 3CosMul over Google and MSR." in printed


def test_a_part_of_a_test_is_left_out_of_the_average_under_any_name(run):
    Path("v").write_text("".join(f"w{i} {i} {i * i % 7 + 1}\n" for i in range(30)))
    for name in ("ws353", "ws353_similarity"):
        Path(name).write_text("".join(f"w{i} w{i + 1} {i % 5}\n" for i in range(29)))
    tests = "--test_file All=ws353 --test_file Half=ws353_similarity"
    printed = run(f"compare v {tests} --layout wide --average --output_file r.json").out
    assert "Averages are of Spearman over All." in printed
    assert run("compare r.json --average").out == printed


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("candidates:all case:fold protocol:gupta", "Google add would mix --protocol zhao and gupta"),
        ("candidates:test case:fold protocol:zhao", "Google add would mix --candidates all and test"),
        ("candidates:all case:keep protocol:zhao", "MEN would mix --case fold and keep"),
    ],
)
def test_a_column_never_mixes_scoring_rules(refused, rules, cause):
    store("b.json", {"other": (0.1, 0.1, 0.1, None)}, rules=rules)
    assert cause in refused("compare a.json b.json", 1)


@pytest.mark.parametrize("candidates", ["own", "30686"])
def test_results_of_an_earlier_release_had_all_words_as_candidates(run, candidates):
    store(
        "b.json", {"other": (0.1, 0.1, 0.1, None)}, rules=f"candidates:{candidates} case:fold protocol:zhao"
    )
    assert "zhao, with all words as candidates." in run("compare a.json b.json").out


def test_every_format_names_the_protocol_and_the_candidates_of_each_analogy_test(run):
    Path("v").write_text("".join(f"w{i} {i} {i * i % 7 + 1}\n" for i in range(30)))
    Path("own").write_text("".join(f"w{i} w{i + 1} w{i + 2} w{i + 3}\n" for i in range(20)))
    run("compare v --test_file own --protocol gupta --output_file c.json")
    run("compare a.json c.json --output_file t.tex --output_file t.md --output_file t.csv")
    for path in Path().glob("t.*"):
        assert "Google follow the protocol zhao, with all words as candidates." in path.read_text()
        assert "own follow the protocol gupta, with only the words of the test as" in path.read_text()


@pytest.mark.parametrize("layout", ["long", "wide"])
def test_a_note_says_when_the_candidates_are_only_the_words_that_the_models_share(run, layout):
    Path("v").write_text("".join(f"w{i} {i} {i * i % 7 + 1}\n" for i in range(30)))
    Path("own").write_text("".join(f"w{i} w{i + 1} w{i + 2} w{i + 3}\n" for i in range(20)))
    line, note = f"compare --test_file own --layout {layout} a=v", "only if all models of its comparison"
    assert note in run(f"{line} b=v").out
    for printed in (run(line).out, run(f"{line} b=v --own_items").out):
        assert "protocol zhao, with all words as candidates" in printed
        assert note not in printed


def test_a_column_never_mixes_two_test_sets_of_one_name(run, refused):
    Path("v").write_text("".join(f"w{i} {i} {i * i % 7 + 1}\n" for i in range(30)))
    for name, period in {"first": 5, "copy": 5, "revised": 4}.items():
        lines = [f"w{i} w{i + 1} {i % period}\n" for i in range(29)]
        Path(name).write_text("".join(reversed(lines) if name == "copy" else lines))
        run(f"compare {name}=v --test_file bruni_men={name} --output_file {name}.json")
    assert run("compare first.json copy.json").out.split()[:2] == ["Model", "MEN"]
    assert "MEN would mix different test sets" in refused("compare first.json revised.json", 1)
    assert "MEN would mix different test sets" in refused("compare first.json a.json", 1)  # with no digests


def test_a_file_that_is_named_twice_is_one_run(run):
    Path("v").write_text("".join(f"w{i} {i} {i * i % 7 + 1}\n" for i in range(30)))
    Path("own").write_text("".join(f"w{i} w{i + 1} {i % 5}\n" for i in range(29)))
    line = "compare --test_file own --layout wide a=v"
    assert run(f"{line} a=v a=./v").out == run(line).out


def test_the_caption_stays_as_it_was_typed(run):
    printed = run("compare a.json --caption '1. In bold, --win' --output_file t.md --output_file t.tex").out
    assert printed.startswith("1. In bold, --win\n")
    assert Path("t.md").read_text().startswith("1\\. In bold, --win\n")
    assert "\\caption{1. In bold, -{}-win}\n\\label{tab:t}" in Path("t.tex").read_text()


@pytest.mark.parametrize(
    "table",
    [
        "Table 2\n\n| Model | MEN |\n|:--|--:|\n| words | **.7** |\n",
        "Model | MEN\n--- | ---\nwords | 0.7\n",
        "Model,MEN (%)\nwords,70.0†\n",
    ],
)
def test_published_figures_as_papers_print_them(run, table):
    Path("theirs.txt").write_text(table)
    done = run("compare a.json --published_file theirs.txt")
    assert "(.700)" in done.out
    assert "no score under the name of 'bigrams', 'Google add', 'Google mul'" in done.err


def test_one_run_writes_every_format(run):
    run(
        "compare a.json b.json --published_file theirs.csv"
        + "".join(f" --output_file t.{s}" for s in ("csv", "tex", "svg", "html"))
    )
    rows = list(csv.DictReader(Path("t.csv").read_text("utf-8-sig").splitlines()))
    assert list(rows[0])[-3:] == ["Google mul published", "Group", "Notes"]
    assert [row["Group"] for row in rows] == ["1", "1", "2", "2"]
    assert [row["Model"] for row in rows] == ["words", "bigrams", "other", f"'{NAME}"]
    assert (rows[1]["Google mul"], rows[1]["MEN verdict"], rows[1]["MEN published"]) == (
        "0.4002",
        "better",
        "0.71",
    )
    assert re.search(r"bigrams & \\textbf\{\.700\}\S+ \$\\uparrow\$\} & \.200", Path("t.tex").read_text())
    assert Path("t.tex").read_text().isascii()
    assert r"\multicolumn{2}{c}{Google}" in Path("t.tex").read_text()
    assert "<b>.700</b>±.010 ▲ (.710)" in Path("t.html").read_text()
    labels = set(re.findall(r">([^<]+)</text>", Path("t.svg").read_text()))
    assert labels >= {"MEN", "Google mul", "Published", "words", "bigrams"}
    assert "other" not in labels  # it has no published score


def test_vectors_give_the_same_table_as_their_stored_result(run):
    Path("v").write_text("".join(f"w{i} {i} {i * i % 7 + 1}\n" for i in range(30)))
    Path("sim").write_text("".join(f"w{i} w{i + 1} {i % 5}\n" for i in range(29)))
    printed = run("compare a=v win=2=v --test_file sim --layout wide --output_file r.json").out
    assert printed == run("compare r.json").out
    assert printed.split()[:3] == ["Model", "sim", "a"]


@pytest.mark.parametrize(
    ("content", "line", "status", "message"),
    [
        ('{"scores": [1]}', "a.json bad.json", 1, "not a result"),
        ("model,men\nwords,71.2\n", "a.json --published_file bad.json.csv", 1, "not a score from -1 to 1"),
        ("words,.7\n", "a.json --published_file bad.json.csv", 1, "needs a header"),
        ("m,men\nwords,.7\nwords,.8\n", "a.json --published_file bad.json.csv", 1, "a second score"),
        ("", "a.json --query cat --output_file t.html", 2, "made from vectors"),
        ("", "a.json theirs.csv", 2, "no vectors beside them"),
        ("", "a.json --own_items", 2, "scored already"),
        ("", "a.json --output_file t.svg", 2, "with --published_file"),
    ],
)
def test_what_cannot_make_a_table(refused, content, line, status, message):
    Path("bad.json").write_text(content), Path("bad.json.csv").write_text(content)
    assert message in refused(f"compare {line}", status)
