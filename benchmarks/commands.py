#!/usr/bin/env python3
"""Time commands and the Python package, each beside what a user would run instead, on simulated tables.

Every job runs at a size and at a tenth of it. A line of JSON gives its seconds on the clock, its seconds of CPU and,
for a command, its peak memory. A command's time runs from start to exit. A peer's leaves out Python's start and its
imports, except for "one row". Every fit has its default settings.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv
from catboost import CatBoostRegressor, Pool
from scipy.stats import ks_2samp
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.inspection import partial_dependence
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder
from sksurv.ensemble import RandomSurvivalForest
from sksurv.util import Surv

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python" / "src"))
from temper import TemperRegressor

ONE_ROW = """
import catboost, pandas
print(catboost.CatBoostRegressor().load_model("table.cbm").predict(pandas.read_csv("row.csv")))
"""


def numbers(rows: int, seed: int, columns: int = 50) -> pd.DataFrame:
    """Return a table in which every column matters, the later ones less. The target is y."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, columns)).round(4)
    y = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + np.tanh(x) @ np.geomspace(1, 0.1, columns)
    return pd.DataFrame(x).add_prefix("x").assign(y=y + 0.3 * rng.standard_normal(rows))


def cpu_seconds() -> float:
    """Return those of this process and of its children that have ended."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


class Bench:
    """Runs jobs in the working folder, and prints their times."""

    def __init__(self, temper: str, scale: float, threads: int) -> None:
        self.temper, self.scale, self.threads = temper, scale, threads

    def sizes(self, rows: int) -> list[int]:
        """Return a tenth of a job's size, and then the size."""
        return [max(round(rows * self.scale * share), 50) for share in (0.1, 1)]

    def time(self, job: str, rows: int, who: str, work: Callable[[], Any], repeats: int = 1) -> None:
        """Print the medians of some runs."""
        walls, cpus = [], []
        for _ in range(repeats):
            wall, cpu = time.perf_counter(), cpu_seconds()
            work()
            walls.append(time.perf_counter() - wall)
            cpus.append(cpu_seconds() - cpu)
        line = {"job": job, "rows": rows, "who": who}
        line |= {"s": round(statistics.median(walls), 3), "cpu_s": round(statistics.median(cpus), 3)}
        if (peak := Path("peak")).exists():
            line["MB"] = round(int(peak.read_text()) / 1000)
            peak.unlink()
        print(json.dumps(line), flush=True)

    def process(self, job: str, rows: int, who: str, words: list[str], repeats: int = 1) -> None:
        """Time a process. GNU time gives its own peak memory, where a child of this one would show this one's."""
        call = ["/usr/bin/time", "-f", "%M", "-o", "peak", *words]
        self.time(job, rows, who, partial(subprocess.run, call, check=True, stdout=subprocess.DEVNULL), repeats)

    def command(self, job: str, rows: int, words: str, repeats: int = 1) -> None:
        """Time a command of Temper."""
        self.process(job, rows, "temper", [self.temper, *words.split(), "-q", f"--threads={self.threads}"], repeats)

    def catboost(self, **settings: Any) -> Any:
        """Return a CatBoost regressor that prints and writes nothing."""
        return CatBoostRegressor(verbose=False, allow_writing_files=False, thread_count=self.threads, **settings)

    def fit(self, job: str, table: pd.DataFrame, flags: str, who: str, peer: Callable[[], Any]) -> None:
        """Time training on a table, and predicting one of its rows. The model is saved under the job's name."""
        table.to_parquet(f"{job}.parquet")
        table.head(1).to_csv("row.csv", index=False)
        self.command(f"{job}: train", len(table), f"train {job}.parquet {flags} -o {job}.temper")
        self.time(f"{job}: train", len(table), who, peer)
        self.command(f"{job}: one row", 1, f"predict {job}.temper row.csv", repeats=9)


def table(bench: Bench) -> None:
    """Time the commands that take a model of 50 numbers."""
    train, peer = numbers(bench.sizes(20_000)[1], 0), bench.catboost()
    inputs = train.drop(columns="y")
    bench.fit("table", train, "--target y", "catboost", partial(peer.fit, inputs, train["y"]))
    peer.save_model("table.cbm")
    inputs.head(1).to_csv("row.csv", index=False)
    bench.process("table: one row", 1, "catboost", [sys.executable, "-c", ONE_ROW])
    model = TemperRegressor.load("table.temper").set_params(n_jobs=bench.threads)

    def predict() -> None:
        answers = peer.predict(pd.read_parquet("new.parquet", columns=list(inputs)), thread_count=bench.threads)
        pyarrow.csv.write_csv(pyarrow.table({"prediction": answers}), "out.csv")

    def drift() -> None:
        ks_2samp(inputs, pd.read_parquet("new.parquet", columns=list(inputs)), method="asymp")

    for rows in bench.sizes(500_000):
        new = numbers(rows, 1)
        new.to_parquet("new.parquet")
        x = new.drop(columns="y")
        bench.command("predict, Parquet to CSV", rows, "predict table.temper new.parquet -o out.csv", repeats=3)
        bench.time("predict, Parquet to CSV", rows, "catboost", predict, repeats=3)
        bench.time("predict, a frame", rows, "temper in Python", partial(model.predict, x))
        bench.time("predict, a frame", rows, "catboost", partial(peer.predict, x, thread_count=bench.threads))
        bench.command("drift", rows, "drift table.temper new.parquet")
        bench.time("drift", rows, "scipy's ks_2samp", drift)
    for rows in bench.sizes(1_000):
        x = numbers(rows, 2).drop(columns="y")
        x.to_parquet("few.parquet")
        shap = partial(peer.get_feature_importance, Pool(x), type="ShapValues", thread_count=bench.threads)
        bench.command("explain", rows, "explain table.temper few.parquet -o out.csv")
        bench.time("explain", rows, "temper in Python", partial(model.explain, x))
        bench.time("explain", rows, "catboost", shap)
    for rows in bench.sizes(50_000):
        new = numbers(rows, 3)
        new.to_parquet("some.parquet")
        curve = partial(partial_dependence, peer, new.drop(columns="y"), ["x0"], grid_resolution=20, method="brute")
        bench.command("effect", rows, "effect table.temper some.parquet --column x0")
        bench.time("effect", rows, "catboost's partial dependence, with no interval", curve)


def text(bench: Bench) -> None:
    """Time a classifier of texts of 30 words, from a vocabulary of 20,000."""
    rng = np.random.default_rng(4)
    vocabulary = np.array(["".join(rng.choice(list("abcdefghijklmnop"), rng.integers(3, 9))) for _ in range(20_000)])
    tone, frequency = rng.standard_normal(len(vocabulary)), 1 / np.arange(10, len(vocabulary) + 10)
    for rows in bench.sizes(20_000):
        words = rng.choice(len(vocabulary), (rows, 30), p=frequency / frequency.sum())
        score = tone[words].sum(axis=1) + 2 * rng.standard_normal(rows)
        texts = pd.DataFrame({"text": map(" ".join, vocabulary[words]), "y": score > np.median(score)})
        peer = make_pipeline(TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4)), LogisticRegression())
        who = "scikit-learn's TF-IDF and logistic regression"
        bench.fit("text", texts, "--target y", who, partial(peer.fit, texts["text"], texts["y"]))
        bench.command("text: predict", rows, "predict text.temper text.parquet -o out.csv")
        bench.time("text: predict", rows, who, partial(peer.predict_proba, texts["text"]))


def labels(bench: Bench) -> None:
    """Time a table with a label for every three rows."""
    rng = np.random.default_rng(5)
    for rows in bench.sizes(300_000):
        label, x = rng.permutation(rows) // 3, numbers(rows, 5, columns=5)
        y = x.pop("y") + rng.standard_normal(rows)[label]
        x["shop"] = np.char.add("s", label.astype(str))
        encoder = make_column_transformer((TargetEncoder(), ["shop"]), remainder="passthrough")
        peer = make_pipeline(encoder, HistGradientBoostingRegressor())
        who = "scikit-learn's target encoding and boosting"
        bench.fit("labels", x.assign(y=y), "--target y --categorical shop", who, partial(peer.fit, x, y))
        bench.command("labels: predict", rows, "predict labels.temper labels.parquet -o out.csv")
        bench.time("labels: predict", rows, who, partial(peer.predict, x))


def targets(bench: Bench) -> None:
    """Time censored times, and three targets at once."""
    rng = np.random.default_rng(6)
    for rows in bench.sizes(3_000):
        x = numbers(rows, 6, columns=10)
        y = x.pop("y")
        end, censoring = rng.exponential(np.exp(y / 2)), rng.exponential(2, rows)
        event, seen = end < censoring, np.minimum(end, censoring)
        forest = partial(RandomSurvivalForest(n_jobs=bench.threads).fit, x, Surv.from_arrays(event, seen))
        bench.fit("survival", x.assign(y=seen, e=event), "--target y --event e", "a random survival forest", forest)
        three = pd.DataFrame({"a": y, "b": y + x["x3"] ** 2, "c": y * np.tanh(x["x4"])})
        trees = partial(bench.catboost(loss_function="MultiRMSE").fit, x, three)
        bench.fit("several", x.join(three), "--target a --target b --target c", "catboost", trees)


def main() -> None:
    jobs = {job.__name__: job for job in (table, text, labels, targets)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("temper", help="the command")
    parser.add_argument("--only", nargs="+", choices=jobs, default=list(jobs))
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--keep", metavar="FOLDER", help="an existing folder in which to leave the tables and models")
    args = parser.parse_args()
    os.environ["TEMPER_BINARY"] = os.path.abspath(args.temper)
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(args.keep or folder)
        for name in args.only:
            jobs[name](Bench(os.environ["TEMPER_BINARY"], args.scale, args.threads))


if __name__ == "__main__":
    main()
