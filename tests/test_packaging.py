import os
import shutil
import subprocess
import sys
from pathlib import Path

from helpers import ROOT, dense_in, topic_purity, topic_text

LEFT_OUT = shutil.ignore_patterns(".*", "build", "outputs", "*.so", "*.egg-info", "__pycache__")


def call(*words, **options):
    result = subprocess.run(words, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_a_wheel_of_the_sdist_of_a_clone_runs_outside_the_checkout(monkeypatch):
    """So git has all that a build needs, and so has the sdist."""
    monkeypatch.setenv("NGRAM2VEC_QUICK_BUILD", "1")
    shutil.copytree(ROOT, "checkout", ignore=LEFT_OUT)
    shutil.copy(ROOT / ".gitignore", "checkout")
    for words in ("init", "add .", "checkout-index --all --prefix=../source/"):
        call("git", *words.split(), cwd="checkout")
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", "source")
    offline = ["--no-index", "--no-deps"]
    call(
        sys.executable, "-m", "pip", "install", *offline, "--target", "site", next(Path("dist").glob("*.whl"))
    )
    shutil.rmtree("source")
    assert Path("site/ngram2vec/_kernels/simd.pyi").exists()
    installed = {"env": os.environ | {"PYTHONPATH": str(Path("site").resolve())}}
    code = "import ngram2vec._kernels.simd as kernel; print(kernel.__file__)"
    assert call(sys.executable, "-c", code, **installed).startswith(str(Path("site").resolve()))

    Path("corpus").write_text(topic_text())
    for line in [
        "corpus2vocab --corpus_file corpus --vocab_file vocab",
        "corpus2sgns --corpus_file corpus --vocab_file vocab --input_vector_file sgns --sub 0",
        "corpus2counts --corpus_file corpus --vocab_file vocab --counts_file counts --sub 0",
        "counts2glove --counts_file counts --input_vector_file glove",
        "counts2ppmi --counts_file counts --ppmi_file ppmi.n2v",
        "ppmi2svd --ppmi_file ppmi.n2v --svd_file svd --size 4",
        "distance --vector_file glove --query reda",
        "data",
    ]:
        call(sys.executable, "site/bin/ngram2vec", *line.split(), **installed)
    assert topic_purity(dense_in("sgns")) == topic_purity(dense_in("svd.input")) == 1
