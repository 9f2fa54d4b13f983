"""Times the step of `temper bench --workload conv` in JAX and PyTorch, and prints a line of JSON for each.

A step gathers 128 images of 28 by 28, draws noise once, and runs 24 filters of 5 by 5, max pooling, 48 filters of
3 by 3, max pooling, 128 units and 10 outputs, with ReLUs. It adds the KL to a standard normal prior, and moves every
mean and log sd by Adam. Filters are drawn once for the batch. The estimator says whether the dense layers draw their
weights too, or each row's pre-activations. Compilation is not timed.
"""

import argparse
import json
import math
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

ROWS, BATCH, SIDE, CLASSES, STEPS = 20_000, 128, 28, 10, 10
# Each shape ends with the layer's units. A convolution's starts with its window and channels.
SHAPES = [(5, 5, 1, 24), (3, 3, 24, 48), (1200, 128), (128, CLASSES)]

Layer = dict[str, Any]
Steps = Callable[[], object]


def problem() -> tuple[Any, Any, list[Layer]]:
    """Returns random images, their classes and the first parameters."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal((ROWS, SIDE, SIDE, 1), dtype=np.float32)
    layers = [
        {
            "weight": (rng.standard_normal(shape) / math.sqrt(math.prod(shape[:-1]))).astype(np.float32),
            "weight_log_sd": np.full(shape, -5, np.float32),
            "bias": np.zeros(shape[-1], np.float32),
            "bias_log_sd": np.full(shape[-1], -5, np.float32),
        }
        for shape in SHAPES
    ]
    return x, x[:, 0, :CLASSES, 0].argmax(1), layers


class Network:
    """The network, over the calls in which the peers differ."""

    def __init__(self, xp: Any, relu: Any, convolve_and_pool: Any, local: bool) -> None:
        self.xp, self.relu, self.convolve_and_pool, self.local = xp, relu, convolve_and_pool, local

    def outputs(self, layers: list[Layer], h: Any, normal: Callable[[Any], Any]) -> Any:
        """Returns the logits of a batch."""
        xp = self.xp

        def drawn(layer: Layer, name: str) -> Any:
            return layer[name] + xp.exp(layer[name + "_log_sd"]) * normal(layer[name].shape)

        for layer in layers[:2]:
            h = self.relu(self.convolve_and_pool(h, drawn(layer, "weight"), drawn(layer, "bias")))
        h = h.reshape(BATCH, -1)
        for k, layer in enumerate(layers[2:]):
            h = self.relu(h) if k else h
            if self.local:
                mean = h @ layer["weight"] + layer["bias"]
                variance = (h * h) @ xp.exp(2 * layer["weight_log_sd"]) + xp.exp(2 * layer["bias_log_sd"])
                h = mean + xp.sqrt(variance) * normal(mean.shape)
            else:
                h = h @ drawn(layer, "weight") + drawn(layer, "bias")
        return h

    def kl(self, layers: list[Layer]) -> Any:
        """Returns the divergence from the prior."""
        pairs = [(layer[name], layer[name + "_log_sd"]) for layer in layers for name in ("weight", "bias")]
        return sum(((self.xp.exp(2 * log_sd) + mean * mean - 1) / 2 - log_sd).sum() for mean, log_sd in pairs)


def jax_steps(local: bool) -> Steps:
    """Returns STEPS steps in JAX. They are compiled one at a time, since convolutions are slow inside a scan."""
    import jax
    import optax

    def convolve_and_pool(h: Any, weight: Any, bias: Any) -> Any:
        h = jax.lax.conv_general_dilated(h, weight, (1, 1), "VALID", dimension_numbers=("NHWC", "HWIO", "NHWC")) + bias
        rows, side, _, channels = h.shape
        return h.reshape(rows, side // 2, 2, side // 2, 2, channels).max((2, 4))

    x, y, first = jax.tree.map(jax.numpy.asarray, problem())
    network, adam = Network(jax.numpy, jax.nn.relu, convolve_and_pool, local), optax.adam(1e-3)

    def objective(layers: list[Layer], images: Any, classes: Any, key: Any) -> Any:
        keys = iter(jax.random.split(key, 2 * len(layers)))
        logits = network.outputs(layers, images, lambda shape: jax.random.normal(next(keys), shape))
        return optax.softmax_cross_entropy_with_integer_labels(logits, classes).mean() + network.kl(layers) / ROWS

    def step(state: Any, x: Any, y: Any, rows: Any, key: Any) -> Any:
        layers, moments = state
        updates, moments = adam.update(jax.grad(objective)(layers, x[rows], y[rows], key), moments)
        return optax.apply_updates(layers, updates), moments

    compiled, start = jax.jit(step), (first, adam.init(first))
    batches = list(jax.numpy.asarray(np.random.default_rng(1).integers(0, ROWS, (STEPS, BATCH))))
    keys = list(jax.random.split(jax.random.key(0), STEPS))

    def steps() -> object:
        state = start
        for rows, key in zip(batches, keys, strict=True):
            state = compiled(state, x, y, rows, key)
        return jax.block_until_ready(state)

    return steps


def torch_steps(local: bool) -> Steps:
    """Returns STEPS steps in PyTorch, with the channels last, which is its faster layout on a CPU."""
    import torch
    from torch.nn import functional

    def convolve_and_pool(h: Any, weight: Any, bias: Any) -> Any:
        weight = weight.permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last)
        return functional.max_pool2d(functional.conv2d(h.permute(0, 3, 1, 2), weight, bias), 2).permute(0, 2, 3, 1)

    images, classes, first = problem()
    x, y = torch.tensor(images), torch.tensor(classes)
    layers = [{name: torch.tensor(value, requires_grad=True) for name, value in layer.items()} for layer in first]
    network = Network(torch, functional.relu, convolve_and_pool, local)
    adam = torch.optim.Adam([value for layer in layers for value in layer.values()], 1e-3, fused=True)
    batches = torch.randint(0, ROWS, (STEPS, BATCH))

    def steps() -> None:
        for rows in batches:
            adam.zero_grad()
            risk = functional.cross_entropy(network.outputs(layers, x[rows], torch.randn), y[rows])
            (risk + network.kl(layers) / ROWS).backward()
            adam.step()

    return steps


def median_step(steps: Steps, seconds: float) -> float:
    """Returns the median time of a step in microseconds, after one call that compiles it."""
    steps()
    times: list[float] = []
    while len(times) < 3 or sum(times) < seconds:
        start = time.perf_counter()
        steps()
        times.append(time.perf_counter() - start)
    return round(1e6 * statistics.median(times) / STEPS, 1)


def main() -> None:
    """Times the peers that the arguments name."""
    peers = {"jax": jax_steps, "torch": torch_steps}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", nargs="+", choices=list(peers), default=list(peers))
    parser.add_argument("--seconds", type=float, default=2)
    args = parser.parse_args()
    for peer in args.peer:
        for estimator in ("weights", "local"):
            took = median_step(peers[peer](estimator == "local"), args.seconds)
            print(json.dumps({"workload": "conv", "peer": peer, "estimator": estimator, "step_us": took}), flush=True)


if __name__ == "__main__":
    main()
