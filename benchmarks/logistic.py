"""Time a Bayesian logistic regression of 10,000 rows and 20 inputs to a given ELBO, beside NumPyro's SVI.

Run it from the root of the checkout, on a quiet machine:

    python benchmarks/logistic.py

Both sides fit independent normals under the prior N(0, 1), by Adam with a cosine decay, over the same grid of batch
sizes and rates; Temper starts Adam from Newton's method. Steps grow from none until the median ELBO of three seeds, computed
here by quadrature, is within GAP of the best that any such normals have. Each side's time is the median for its fastest setting.

NumPyro's time is that of one compiled scan. Temper's runs from the check of the data to the last step, and a
profile gives the share of it that went to compiling graphs.
"""

import json
import re
import subprocess
import tempfile
import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import SVI, TraceMeanField_ELBO
from numpyro.infer.autoguide import AutoNormal
from scipy.optimize import minimize
from scipy.special import expit

ROWS, INPUTS, GAP, SEEDS = 10_000, 20, 1.0, 3
BATCHES, RATES = (256, 1024, ROWS), (0.03, 0.1, 0.3)

rng = np.random.default_rng(1)
X = rng.normal(size=(ROWS, INPUTS))
Y = (rng.random(ROWS) < expit(X @ rng.normal(0, 0.5, INPUTS) + 0.3)).astype(float)
Z = (2 * Y - 1)[:, None] * np.c_[X, np.ones(ROWS)]
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(16)
WEIGHTS /= WEIGHTS.sum()


def negative_elbo(theta):
    """Minus the ELBO of the means and log sds in theta, and its gradient."""
    mean, log_sd = np.split(theta, 2)
    variance = np.exp(2 * log_sd)
    sd = np.sqrt(Z**2 @ variance)
    margin = (Z @ mean)[:, None] + sd[:, None] * NODES
    slope = -expit(-margin) * WEIGHTS
    value = (np.logaddexp(0, -margin) @ WEIGHTS).sum() + (mean**2 + variance - 1 - 2 * log_sd).sum() / 2
    return value, np.r_[slope.sum(1) @ Z + mean, (slope @ NODES / sd) @ Z**2 * variance + variance - 1]


def numpyro_fits(batch, rate, steps):
    def model(x, y):
        w = numpyro.sample("w", dist.Normal(0, 1).expand([INPUTS + 1]).to_event(1))
        with numpyro.handlers.scale(scale=ROWS / batch):
            numpyro.sample("y", dist.Bernoulli(logits=x @ w[:-1] + w[-1]).to_event(1), obs=y)

    guide = AutoNormal(model, init_loc_fn=numpyro.infer.init_to_feasible, init_scale=np.exp(-5))
    adam = numpyro.optim.Adam(lambda i: rate * (1 + jnp.cos(jnp.pi * i / steps)) / 2, b2=0.99)
    svi = SVI(model, guide, adam, TraceMeanField_ELBO())
    x, y = jnp.asarray(X), jnp.asarray(Y)

    @jax.jit
    def run(state, rows, x, y):
        if batch == ROWS:
            return jax.lax.scan(lambda s, _: svi.update(s, x, y), state, length=steps)[0]
        return jax.lax.scan(lambda s, i: svi.update(s, x[i], y[i]), state, rows)[0]

    for seed in range(SEEDS):
        order = np.concatenate([rng.permutation(ROWS) for _ in range(steps * batch // ROWS + 1)])
        rows = jnp.asarray(order[: steps * batch].reshape(steps, batch))  # shuffled off the clock
        state = svi.init(jax.random.key(seed), x[:batch], y[:batch])
        jax.block_until_ready(run(state, rows, x, y))
        start = time.perf_counter()
        state = jax.block_until_ready(run(state, rows, x, y))
        seconds, q = time.perf_counter() - start, svi.get_params(state)
        yield {"seconds": seconds, "mean": q["w_auto_loc"], "log_sd": np.log(q["w_auto_scale"])}


def temper_fits(*program):
    def fits(batch, rate, steps):
        settings = [{"Batch": batch, "Rate": rate, "Steps": steps, "Ramp": -1, "Seed": seed} for seed in range(SEEDS)]
        problem = json.dumps({"X": X.tolist(), "Y": Y.tolist(), "Settings": settings})
        return map(json.loads, subprocess.check_output(program, input=problem, text=True).splitlines())

    return fits


def fastest(fits, best):
    """The quickest setting that comes within GAP of the best ELBO."""
    winner = {"seconds": 5.0}
    for batch in BATCHES:
        for rate in RATES:
            for steps in [0] + [round(25 * 2 ** (k / 1.5)) for k in range(16)]:
                results = list(fits(batch, rate, steps))
                seconds = float(np.median([r["seconds"] for r in results]))
                gap = float(np.median([negative_elbo(np.r_[r["mean"], r["log_sd"]])[0] - best for r in results]))
                if seconds < winner["seconds"] and gap < GAP:
                    winner = {"seconds": seconds, "gap": gap, "batch": batch, "rate": rate, "steps": steps}
                if gap < GAP or seconds >= winner["seconds"]:
                    break
    return winner


def compiling_share(program, setting):
    """The share of a fit's time that is spent in engine.Compile."""
    profile = program + ".prof"
    list(temper_fits(program, profile)(setting["batch"], setting["rate"], setting["steps"]))
    top = subprocess.check_output(["go", "tool", "pprof", "-top", "-cum", "-unit=ms", program, profile], text=True)
    spent = {name: float(ms) for ms, name in re.findall(r"([\d.]+)ms +[\d.]+% +\S*?([\w.]+)(?: \(inline\))?$", top, re.M)}
    return spent["engine.Compile"] / spent["main.fit"]


def main():
    start = np.r_[np.zeros(INPUTS + 1), np.full(INPUTS + 1, -4.0)]
    best = minimize(negative_elbo, start, jac=True, method="L-BFGS-B").fun
    with tempfile.TemporaryDirectory() as folder:
        subprocess.check_call(["go", "build", "-o", f"{folder}/logistic", "./benchmarks/logistic"])
        temper = fastest(temper_fits(f"{folder}/logistic"), best)
        temper["compiled"] = temper["seconds"] * (1 - compiling_share(f"{folder}/logistic", temper))
    peer = fastest(numpyro_fits, best)
    print(json.dumps({"best_elbo": -best, "temper": temper, "numpyro": peer, "ratio": peer["seconds"] / temper["compiled"]}))


if __name__ == "__main__":
    main()
