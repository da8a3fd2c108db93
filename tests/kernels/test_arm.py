"""The NEON loops, cross-compiled and run under qemu-user. NGRAM2VEC_ARM_CC may name another compiler."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT

from ngram2vec.formats.ngram_tables import packed, unpacked

COMPILER = os.environ.get("NGRAM2VEC_ARM_CC", "aarch64-linux-gnu-gcc")
KERNELS = ROOT / "ngram2vec/_kernels"


def step_tile(inputs, targets):
    steps = 0.1 * ((np.arange(len(targets)) == 0) - 1 / (1 + np.exp(-inputs @ targets.T)))
    inputs[:], targets[:] = inputs + steps @ targets, targets + steps.T @ inputs


def twin(rows, weights):
    """What loops_runner.c does."""
    step_tile(rows[:7], rows[7:13])
    step_tile(rows[56:57], rows[57:68])
    rows[22] = weights @ rows[13:22]
    rows[13:22] += np.outer(weights, rows[23])
    rows[28] = weights[:3] @ rows[[24, 26, 27]]
    gradients = 0.3 * rows[[31, 30], :32]
    rows[30:32, :32] -= gradients / np.sqrt(1 + rows[30:32, 32:])
    rows[30:32, 32:] += gradients**2
    a, a_star, b = rows[32:35]
    rows[35, :3] = np.argmax(a_star + b - a), np.argmax(a_star * b / (a + 0.01)), rows[36] @ rows[37]
    rows[40] += weights[:2] @ rows[38:40]
    rows[38:40] += np.outer(weights[:2], rows[41])
    centres, own, shared = rows[43:46].copy(), rows[46:49].copy(), rows[50:55].copy()
    own_steps = 0.1 / (1 + np.exp((centres * own).sum(axis=1, keepdims=True)))
    steps = -0.1 / (1 + np.exp(-centres @ shared.T))
    rows[43:46] += own_steps * own + steps @ shared
    rows[46:49] += own_steps * centres
    rows[50:55] += steps.T @ centres
    return rows


@pytest.mark.skipif(
    not (shutil.which(COMPILER) and shutil.which("qemu-aarch64")),
    reason="needs a cross compiler and qemu-user",
)
def test_the_neon_loops_match_their_twin():
    sources = [KERNELS / "loops.c", Path(__file__).with_name("loops_runner.c")]
    flags = ["-O3", "-ffp-contract=fast", "-fno-math-errno", "-static", f"-I{KERNELS}"]
    subprocess.run([COMPILER, *flags, *sources, "-o", "runner", "-lm"], check=True)
    for seed in range(5):
        generator = np.random.default_rng(seed)
        rows, weights = np.float32(generator.normal(0, 0.5, (68, 64))), np.float32(generator.normal(size=9))
        rows[30:35] = np.abs(rows[30:35])
        rows[38:40] = unpacked(packed(rows[38:40]))
        given = rows.copy()
        given[38:40, :32] = packed(rows[38:40]).view(np.float32)
        done = subprocess.run(
            ["qemu-aarch64", "./runner"], input=given.tobytes() + weights.tobytes(), capture_output=True
        )
        assert (done.returncode, done.stderr) == (0, b"neon")
        found = np.frombuffer(done.stdout, np.float32).reshape(rows.shape).copy()
        expected = twin(rows.astype(float), weights)
        halves = unpacked(found[38:40, :32].view(np.uint32))
        np.testing.assert_allclose(halves, expected[38:40], rtol=2**-7, atol=1e-4)
        found[38:40] = expected[38:40]
        np.testing.assert_allclose(found, expected, atol=1e-4)
