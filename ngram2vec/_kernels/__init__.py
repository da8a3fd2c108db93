"""Compiled inner loops. They release the GIL and trust the ids that their callers have checked."""

from importlib.util import find_spec

if not find_spec(f"{__name__}.simd"):
    raise ImportError(
        "this is ngram2vec's source, whose kernels are not built; leave its folder, or run `pip install -e .`"
    )
