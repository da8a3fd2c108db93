import hashlib
import http.server
import threading
import zipfile
from functools import partial
from pathlib import Path

import pytest

from ngram2vec.errors import InputError
from ngram2vec.evaluation.datasets import Dataset, datasets
from ngram2vec.evaluation.testsets import read_analogies, read_similarity


def read(reader, text, workspace):
    Path("test").write_bytes(text.encode())
    return reader(Path("test"), workspace)


@pytest.mark.parametrize(
    "text",
    [
        "old new 1.5\nsun moon 7",
        "\ufeffOld\tNEW\t1.50\r\n\r\nsun\tmoon\t7\r\n",
        "old new\t1.5\nsun\tmoon 7\n",
        "My ratings, 2020;;\n;;\nWord 1;Word 2;Human (mean)\nold;new;1,5\nsun;moon;7\n",
        'sep=,\n"old","new","1,5"\n"sun", "moon", 7,,\n',
        "# Made by a team of 3\n# Word 1\tWord 2\tScore\nold\tnew\t1.5\nsun\tmoon\t7\n",
        "word1\tword2\tPOS\tSimLex999\tconc(w1)\nold\tnew\tA\t1.5\t2.7\nsun\tmoon\tN\t7\t4\n",
        "Word 1,Word 2,Human (mean),1,2\nold,new,1.5,1,2\nsun,moon,7,6,8\n",
        "Word 1\tWord 2\tHuman (mean)\nold\tnew\t1.5\nsun\tmoon\t7\n",
        "Word 1, Word 2, Human (mean)\nold, new, 1.5\nsun, moon, 7\n",
        "Ratings of 2020\nold\tnew\t1.5\nsun\tmoon\t7\n",
        '"old" "new" 1.5\n"sun" "moon" 7\n',
        "word1,word2,rater1,rater2,avg\nold,new,1,2,1.5\nsun,moon,6,8,7\n",
        ",word1,word2,score\n0,old,new,1.5\n1,sun,moon,7\n",
        "old\tnew\t1.5\t1\t2\t1.5\nsun\tmoon\t7\t6\t8\n",
    ],
)
def test_similarity_sets_in_each_form(workspace, text):
    test = read(read_similarity, text, workspace)
    assert (test.pairs, test.ratings) == ([("old", "new"), ("sun", "moon")], [1.5, 7])


@pytest.mark.parametrize(
    "text",
    [
        ": s\nA b c d\ne f g h",
        "word1,word2,word3,target\n: s\na,b,c,d\ne,f,g,h",
        "Questions\r\n\r\na,a*,b,b*\r\n: s,,,\r\na,b,c,d\r\ne,f,g,h\r\n",
        "word1\tword2\tword3\tword4\n:s\na\tb\tc\td\n\ne\tf\tg\th\t\n",
    ],
)
def test_analogy_sets_in_each_form(workspace, text):
    test = read(read_analogies, text, workspace)
    assert (test.questions, test.sections) == ([tuple("abcd"), tuple("efgh")], ["s", "s"])


def test_phrases_become_ngrams(workspace):
    assert read(read_similarity, "New York\tcity\t5\n", workspace).pairs == [("new@$york", "city")]


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_similarity, "a b 1\nnew york city 5\n", "line 2.*tabs"),
        (read_similarity, "a,b,1,5\nc,d,2,5\n", "line 1"),
        (read_similarity, "a b 1\nc d\n", "line 2"),
        (read_similarity, "a,b,#N/A\nc,d,2\n", "line 1"),
        (read_similarity, "word1,word2,score\na,b,\nc,d,2\n", "line 2"),
        (read_similarity, "word1,word2,ann,bob,cy\na,b,1,2,3\n", "which column"),
        (read_similarity, "top gun 2 movie sequel 7.5\n", "line 1.*tabs"),
        (read_similarity, "a b c d\n", "other kind"),
        (read_analogies, "a b c d\na b c\n", "line 2"),
        (read_analogies, "a b 1\n", "other kind"),
    ],
)
def test_no_row_is_dropped_or_misread(workspace, reader, text, message):
    with pytest.raises(InputError, match=message):
        read(reader, text, workspace)


def test_data_lists_citations(run, refused):
    assert len(run("data").out.splitlines()) == len(datasets())
    assert "Hill et al." in run("data").out
    assert "did you mean google?" in refused("data googel")


def test_downloads_are_checked_unpacked_and_kept(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with zipfile.ZipFile("text8.zip", "w") as archive:
        archive.writestr("text8", "some words")
    digest = hashlib.sha256(Path("text8.zip").read_bytes()).hexdigest()
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=str(Path.cwd()))
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        text8 = partial(
            Dataset,
            "text8",
            "corpus",
            "",
            "text8.zip",
            url=f"http://127.0.0.1:{server.server_port}/text8.zip",
        )
        with pytest.raises(InputError, match="checksum"):
            text8("0" * 64).fetch()
        assert not list(Path("downloads").iterdir())
        assert text8(digest).fetch().read_text() == "some words"
        server.shutdown()
    assert text8(digest).fetch().read_text() == "some words"


def test_every_published_set_loads_whole_and_offline(shared_data, workspace):
    for entry in datasets().values():
        if entry.kind != "corpus":
            assert hashlib.sha256((shared_data / entry.path).read_bytes()).hexdigest() == entry.sha256
            path = entry.fetch()
            items = (
                read_similarity(path, workspace).pairs
                if entry.kind == "similarity"
                else read_analogies(path, workspace).questions
            )
            lines = [line.split() for line in path.read_text("utf-8-sig").lower().splitlines()]
            assert items == [tuple(line[: len(items[0])]) for line in lines if line and line[0] != ":"]


def test_googles_sections_are_those_of_the_sectioned_copy(shared_data, workspace):
    from gensim.test.utils import datapath

    sectioned, google = read_analogies(Path(datapath("questions-words.txt")), workspace), datasets()["google"]
    assert read_analogies(google.fetch(), workspace).questions == sectioned.questions
    assert [name for name, size in google.sections.items() for _ in range(size)] == sectioned.sections
