"""Fuzz `seqcast.load` with damaged model files. Anything but a model or a quick InputError is a finding.

    python benchmarks/fuzz_model_file.py [--seconds 60] [--seed 0]

Half the cases damage the bytes, and must be refused or hold the same model. The others change the content and
sign it anew, as no accident would, to reach the code behind the checksum.
"""

import argparse
import copy
import random
import resource
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

import seqcast
from seqcast.generated.couriers import courier_orders
from seqcast.generated.wind import wind_farm
from seqcast.store.model_file import Saved, read_model, write_model

VALUES = [
    None,
    True,
    0,
    -1,
    1,
    4096,
    10**5,
    10**9,
    10**30,
    0.5,
    float("nan"),
    float("inf"),
    "",
    "x",
    [],
    {},
    [[]],
]
MOST_SECONDS = 2
MOST_MEMORY = 8 << 30


def originals():
    x = np.random.default_rng(0).normal(size=(20, 6, 2))
    quick = {"seq2seq.steps": 5, "transformer.steps": 5, "trees.rounds": 5}
    models = [
        seqcast.Forecaster("power", 6, known="forecast_speed", settings=quick).fit(wind_farm(20)),
        seqcast.TrackClassifier(model="trees").fit(courier_orders(60)),
        seqcast.TrackClassifier(model="lstm", settings={"steps": 5}).fit(courier_orders(60)),
        seqcast.SequenceRegressor("transformer", steps=5).fit(x, x[:, 0]),
        seqcast.SequenceClassifier("attention", steps=5).fit(x, ["a", "b"] * 10),
    ]
    return [model.to_saved() for model in models]


def damage_bytes(content, rng):
    header = 8 + int.from_bytes(content[:8], "little")
    place, size = (
        rng.randrange(rng.choice([8, header, len(content)])),
        rng.choice([1, 1, 4, 100, len(content)]),
    )
    patch = rng.choice([b"", rng.randbytes(min(size, 100)), b"\xff" * 8, b"9" * 30, content[place : place + 9] * 2])
    return content[:place] + patch + content[place + size :]


def damage_content(saved, rng):
    """A changed copy, and what was changed."""
    state, arrays = copy.deepcopy(saved.state), dict(saved.arrays)
    if arrays and rng.random() < 0.25:
        array = arrays[name := rng.choice(sorted(arrays))]
        options = [
            array.ravel()[:-1],
            array[None],
            np.zeros(0),
            np.zeros(()),
            array.astype(bool),
            np.ones_like(array),
        ]
        arrays[name] = rng.choice(options)
        return Saved(saved.kind, state, arrays), f"array {name}"
    node, route = state, []
    while isinstance(node, dict | list) and node and (not route or rng.random() < 0.9):
        parent, key = node, rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        node, route = node[key], [*route, key]
    parent[key] = rng.choice(VALUES)
    return Saved(saved.kind, state, arrays), f"{route} = {parent[key]!r}"


def attempt(path, saved, rng):
    """The outcome, and the case if it is a finding."""
    signed = rng.random() < 0.5
    changed, case = damage_content(saved, rng) if signed else (saved, "damaged bytes")
    write_model(changed, path)
    whole = path.read_bytes()
    if not signed:
        path.write_bytes(damage_bytes(whole, rng))
    started = time.process_time()
    try:
        seqcast.load(path)
        outcome = "loaded"
    except seqcast.InputError:
        outcome = "refused"
    except Exception as error:
        return "crashed", f"{case}: {error!r:.200}"
    if time.process_time() - started > MOST_SECONDS:
        return "slow", case
    if outcome == "loaded" and not signed:
        write_model(read_model(path), path)
        if path.read_bytes() != whole:
            return "altered in silence", case
    return outcome, None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    models, rng, outcomes = originals(), random.Random(arguments.seed), Counter()
    resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    warnings.simplefilter("ignore")
    end = time.monotonic() + arguments.seconds
    with tempfile.TemporaryDirectory() as folder:
        while time.monotonic() < end:
            saved = rng.choice(models)
            outcome, finding = attempt(Path(folder) / "model.seqcast", saved, rng)
            outcomes[outcome] += 1
            if finding:
                print(f"{saved.kind} {outcome}: {finding}", flush=True)
    print(dict(outcomes))
    sys.exit(bool(outcomes.keys() - {"loaded", "refused"}))


if __name__ == "__main__":
    main()
