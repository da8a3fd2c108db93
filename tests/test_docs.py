"""The manual's examples run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, topic_text


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    ("page", "index", "result"),
    [
        ("README.md", 1, "vectors.txt"),
        ("docs/commands.md", 0, "svd.n2v"),
        ("docs/subword-models.md", 0, "cbow.bin"),
    ],
)
def test_shell_examples(page, index, result):
    for name in ("raw.txt", "corpus.txt"):
        Path(name).write_text(topic_text().replace("reda", "water"))
    Path("words.txt").write_text("water\nwaters\n")
    Path("ws353").write_text("water redb 9\nwater bluea 1\n")
    for name in ("google", "msr"):
        Path(name).write_text("water redb bluea blueb\n")
    script = blocks(page, "sh")[index].replace("pip install .\n", "").replace("--size 300", "--size 8")
    script = script.replace("char-bi", "char-bi --size 8 --char_buckets 99 --ngram_buckets 99")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", script], env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert Path(result).exists()
    if result == "svd.n2v":
        names = {}
        exec(blocks("docs/formats.md", "python")[0], names)
        assert names["vectors"].shape == (len(names["tokens"]), 8)


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page, target)
