#!/usr/bin/env python3
"""Time whole commands with default flags on simulated tables of many shapes, with their peak memory.

usage: shapes.py TEMPER [NAME...]
"""
import json
import subprocess
import sys
import tempfile

import numpy as np

# name: (rows, inputs, classes or 0, more flags of train)
SHAPES = {
    "1k x 10": (1_000, 10, 0, []),
    "1k x 1": (1_000, 1, 0, []),
    "odd widths": (1_000, 13, 0, ["--hidden", "37,19,5"]),
    "5k inputs": (500, 5_000, 0, []),
    "100 classes": (10_000, 20, 100, []),
    "10k x 20": (10_000, 20, 0, []),
    "100k x 50": (100_000, 50, 0, []),
    "1M x 50": (1_000_000, 50, 0, []),
}


def write(path, rows, inputs, classes):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((rows, inputs))
    if classes:
        y = (x @ rng.standard_normal((inputs, classes))).argmax(1)
    else:  # up to five inputs matter
        a, b, c, d, e = (x[:, j % inputs] for j in range(5))
        y = np.sin(2 * a) + b * c + np.abs(d) + e / 2 + 0.3 * rng.standard_normal(rows)
    header = ",".join([f"x{j + 1}" for j in range(inputs)] + ["y"])
    np.savetxt(path, np.c_[x, y], ["%.4f"] * inputs + ["k%d" if classes else "%.4f"], ",", header=header, comments="")


def timed(*command):
    done = subprocess.run(["/usr/bin/time", "-f", "%e %M", *command], check=True, capture_output=True, text=True)
    seconds, kilobytes = done.stderr.split()[-2:]
    return done.stdout, {"s": float(seconds), "MB": round(int(kilobytes) / 1000)}


if __name__ == "__main__":
    temper = sys.argv[1]
    for name in sys.argv[2:] or SHAPES:
        rows, inputs, classes, flags = SHAPES[name]
        with tempfile.TemporaryDirectory() as folder:
            data, model, out = (f"{folder}/{file}" for file in ("data.csv", "model.temper", "out"))
            write(data, rows, inputs, classes)
            text, train = timed(temper, "train", data, "--target", "y", "-o", model, "--json", *flags)
            summary = json.loads(text)
            print(json.dumps({
                "shape": name, "train": train, "predict": timed(temper, "predict", model, data, "-o", out)[1],
                "report": timed(temper, "report", model, "-o", out + ".html")[1],
                "export": timed(temper, "export", model, "-o", out + ".onnx")[1],
                "held_out": summary["holdout"].get("rmse", summary["holdout"].get("error")),
                "inputs_used": sum(column["inclusion"] > 0.5 for column in summary["inputs"]),
            }), flush=True)
