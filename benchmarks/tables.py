#!/usr/bin/env python3
"""Compare default `temper train` on untidy files with scikit-learn's boosting on cleaned copies.

Each file is cut by lines into five folds, so Temper reads the rows as they were saved. Boosting gets
the same rows from pandas, with missing values, categories and dates put right by hand.

usage: tables.py TEMPER FOLDER [FOLDS [NAME...]]
"""
import io
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

# name: (target, whether it is a class, temper's flags, read_csv's options, columns that boosting leaves out)
FILES = {
    "winequality-red.csv": ("quality", False, [], dict(sep=";"), []),
    "adult.data": ("c15", True, ["--no-header"], dict(header=None, skipinitialspace=True, na_values="?"), []),
    "titanic.csv": ("survived", True, [], {}, ["name", "ticket", "cabin"]),
    "titanic3-cr.csv": ("survived", True, ["--ignore", "boat,body"], {}, ["name", "ticket", "cabin", "boat", "body", "home.dest"]),
    "penguins.csv": ("species", True, [], {}, []),
    "penguins_raw.csv": ("Species", True, [], {}, ["Individual ID", "Comments", "Date Egg"]),
    "auto-mpg.data": ("c1", False, ["--no-header"], dict(header=None, sep=r"\s+", na_values="?"), ["c9"]),
    "AirQualityUCI.csv": ("C6H6(GT)", False, ["--na", "-200"], dict(sep=";", decimal=",", na_values=[-200]), ["Date"]),
    "day.csv": ("cnt", False, ["--ignore", "casual,registered"], {}, ["dteday", "casual", "registered"]),
    "AmesHousing.tsv": ("SalePrice", False, [], dict(sep="\t"), ["Order", "PID"]),
}


def cleaned(lines, options, unused):
    table = pd.read_csv(io.StringIO("\n".join(lines)), **options).dropna(axis=1, how="all")
    if "header" in options:
        table.columns = [f"c{j + 1}" for j in table.columns]
    table = table.drop(columns=unused)
    return table.astype({name: "category" for name in table.select_dtypes(exclude="number")})


def temper_error(temper, target, flags, train, test):
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/{name}" for name in ("train", "test", "model")]
        for path, lines in zip(paths, (train, test)):
            Path(path).write_text("\n".join(lines) + "\n")
        subprocess.run([temper, "train", paths[0], "--target", target, "-o", paths[2], *flags], check=True, capture_output=True)
        reading = [] if "--ignore" in flags else flags
        scores = json.loads(subprocess.run([temper, "eval", paths[2], paths[1], "--json", *reading], check=True, capture_output=True).stdout)
        return scores.get("error", scores.get("rmse"))


def compare(temper, path, folds):
    target, is_class, flags, options, unused = FILES[path.name]
    lines = [line for line in path.read_text().splitlines() if line.strip(" ;,")]
    header = [] if "header" in options else [lines.pop(0)]
    x = cleaned(header + lines, options, unused)
    y, fold = x.pop(target), np.random.default_rng(0).permutation(len(lines)) % 5
    errors = []
    for k in range(folds):
        train, test = ((rows & y.notna()).to_numpy() for rows in (fold != k, fold == k))
        peer = (HistGradientBoostingClassifier if is_class else HistGradientBoostingRegressor)(random_state=0)
        guess, truth = peer.fit(x[train], y[train]).predict(x[test]), y[test].to_numpy()
        parts = (header + [line for line, keep in zip(lines, rows) if keep] for rows in (fold != k, fold == k))
        errors.append((temper_error(temper, target, flags, *parts),
                       np.mean(guess != truth) if is_class else np.sqrt(np.mean((guess - truth) ** 2))))
    ours, theirs = np.array(errors).T
    return {"file": path.name, "measure": "error" if is_class else "rmse", "temper": ours.mean(), "boosting": theirs.mean(),
            "paired_se": (ours - theirs).std(ddof=1) / np.sqrt(folds)}


if __name__ == "__main__":
    for name in sys.argv[4:] or FILES:
        print(json.dumps(compare(sys.argv[1], Path(sys.argv[2]) / name, int(sys.argv[3]) if sys.argv[3:] else 5)), flush=True)
