"""Time one iteration of a mixture and of a hidden Markov model, beside scikit-learn and hmmlearn.

Run it from the root of the checkout, on a quiet machine:

    python benchmarks/latent.py

Both sides may use every core, and neither's start-up is counted. Each time is the least of
three repeats, and hmmlearn's is that of the faster of its two implementations.
"""

import json
import logging
import re
import subprocess
import time
import warnings

import numpy as np
from hmmlearn.vhmm import VariationalGaussianHMM
from sklearn.mixture import BayesianGaussianMixture

REPEATS = 3


def groups(n, d, k, gap, stay):
    """Rows from the same law as the Go benchmarks' data."""
    rng = np.random.default_rng(1)
    labels = rng.integers(k, size=n + 1)[np.cumsum(rng.random(n) * stay < 1)]
    return gap * labels[:, None] + rng.normal(size=(n, d))


def peer_ms(model, x, step):
    """The median time between calls of a method that runs once in each iteration."""
    times, original = [], getattr(model, step)

    def timed(*args, **kwargs):
        times.append(time.perf_counter())
        return original(*args, **kwargs)

    setattr(model, step, timed)
    model.fit(x)
    return 1e3 * np.median(np.diff(times))


def temper_ms(package, sweeps):
    command = ["go", "test", "-run=^$", "-bench=Sweep", f"-benchtime={sweeps}x", f"-count={REPEATS}", f"./latent/{package}"]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return min(float(ns) for ns in re.findall(r"([\d.]+) ns/op", output)) / 1e6


def report(job, ours, peer=None, theirs=None):
    line = {"job": job, "temper_ms": round(ours, 2)}
    if peer:
        line |= {"peer": peer, "peer_ms": round(theirs, 2), "times_faster": round(theirs / ours, 1)}
    print(json.dumps(line), flush=True)


def main():
    warnings.simplefilter("ignore")  # the peers are stopped before they converge
    logging.disable(logging.WARNING)

    x = groups(100_000, 10, 10, gap=1, stay=1)
    settings = dict(n_components=10, max_iter=6, tol=0, init_params="k-means++", random_state=1)
    theirs = min(peer_ms(BayesianGaussianMixture(**settings), x, "_m_step") for _ in range(REPEATS))
    report("mixture, 100,000 x 10, 10 components", temper_ms("mixture", 50), "scikit-learn", theirs)

    x = groups(100_000, 1, 5, gap=2, stay=10)
    theirs = min(
        peer_ms(VariationalGaussianHMM(5, n_iter=8, tol=-np.inf, implementation=way, random_state=1), x, "_do_mstep")
        for way in ["log"] + ["scaling"] * REPEATS
    )
    report("hmm, 100,000 steps, 5 states", temper_ms("hmm", 100), "hmmlearn", theirs)

    report("completion, 1,000,000 ratings, rank 20", temper_ms("completion", 3))


if __name__ == "__main__":
    main()
