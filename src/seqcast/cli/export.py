"""`seqcast export`."""

from pathlib import Path

import click

from seqcast.cli import flags
from seqcast.cli.results import protect
from seqcast.cli.terminal import Terminal

EXAMPLE = """\b
Example:
  seqcast export seqcast-out/model.seqcast --out model.onnx"""


@click.command(epilog=EXAMPLE)
@click.argument("model", type=flags.PATH)
@click.option("--out", type=flags.PATH, required=True, metavar="MODEL.onnx", help="The file to write.")
@flags.script_flags
def export(model: Path, out: Path, quiet: bool, as_json: bool) -> None:
    """Write a saved model as one ONNX graph, to serve without Python."""
    from seqcast.export.writing import export_onnx
    from seqcast.loading import load

    protect([model], out)
    terminal = Terminal(quiet, as_json)
    with terminal.progress():
        export_onnx(load(model), out)
    terminal.finish(
        {"file": out, "bytes": out.stat().st_size},
        f"Wrote {out}. In onnxruntime it agrees with the model on generated inputs with gaps.",
    )
