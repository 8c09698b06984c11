"""Whole commands on the CPU and on CUDA, in one run: score, seconds and their ratio."""

import argparse
import json
import tempfile
from pathlib import Path

from measure import SEQCAST, header, measure, row
from tasks import DATA, MAIN


def jobs(pretrained):
    couriers = ["classify", DATA / "tracks" / "goal_segments.parquet", "--group", "chunk"]
    price = MAIN["price"].command()
    return {name: task.command() for name, task in MAIN.items()} | {
        "couriers": couriers,
        "price-lstm": [*price, "--model", "lstm"],
        "price-wide-lstm": [*price, "--model", "lstm", "--set", "layers=256,256", "--set", "steps=200"],
        "price-best": [*price, "--model", "best", "--set", f"pretrained.model={pretrained}"],
        "couriers-classic": [*couriers, "--model", "classic", "--set", "steps=1000"],
    }


def run(command, device):
    """The MAE or the accuracy, and the seconds."""
    with tempfile.TemporaryDirectory() as folder:
        seconds, _ = measure(SEQCAST, *command, "--device", device, "--out", folder)
        result = json.loads((Path(folder) / "scores.json").read_text())
    scores = result["scores"][result["model"]]
    return scores["mae" if command[0] == "forecast" else "accuracy"], seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", choices=list(jobs("")), metavar="JOB")
    parser.add_argument("--pretrained", default="amazon/chronos-2")
    parser.add_argument("--devices", nargs=2, default=["cpu", "cuda"])
    arguments = parser.parse_args()
    commands, (first, second) = jobs(arguments.pretrained), arguments.devices
    header("job", f"{first} score", f"{second} score", f"{first} s", f"{second} s", f"{first} over {second}")
    for name in arguments.jobs or commands:
        scores, seconds = zip(*(run(commands[name], device) for device in arguments.devices), strict=True)
        figures = [f"{score:.4f}" for score in scores] + [f"{one:.1f}" for one in seconds]
        row(name, *figures, f"{seconds[0] / seconds[1]:.2f}")


if __name__ == "__main__":
    main()
