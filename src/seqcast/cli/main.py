"""The `seqcast` command."""

import gc
import signal
import sys
from typing import NoReturn

import click

from seqcast.cli.classify import classify
from seqcast.cli.demo import demo
from seqcast.cli.export import export
from seqcast.cli.forecast import forecast
from seqcast.cli.inspect import inspect
from seqcast.cli.predict import predict
from seqcast.cli.spark import spark
from seqcast.errors import InputError

EXAMPLE = """\b
To see it work, with no file of your own:
  seqcast demo"""
# Not "unchanged": a fault may come just after the new results have moved in.
_WHOLE = "No result file is half written."


@click.group(
    commands=[demo, inspect, forecast, classify, predict, export, spark],
    epilog=EXAMPLE,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="seqcast")
def seqcast() -> None:
    """Forecast series and classify GPS tracks straight from a file, with an honest verdict."""


def run(arguments: list[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    try:
        return seqcast.main(arguments, prog_name="seqcast", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
    except click.Abort:
        click.echo(f"Stopped. {_WHOLE}", err=True)
        return 130
    except InputError as error:
        click.echo(f"Error: {error}", err=True)
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        click.echo(f"Error: {error.strerror or error}{where}. {_WHOLE}", err=True)
    except (MemoryError, RuntimeError) as error:
        if not (advice := _memory_advice(error)):
            raise
        click.echo(f"Error: {advice}", err=True)
    return 2


def _memory_advice(error: Exception) -> str | None:
    """Torch reports a failed allocation as a RuntimeError, which only its words tell from others."""
    if isinstance(error, MemoryError) or "DefaultCPUAllocator" in str(error):
        return "Out of memory. Use fewer rows or columns, --resample, or seqcast spark."
    if "out of memory" in str(error):
        return "The GPU is out of memory. Use --device cpu, or a smaller batch."
    return None


def main() -> NoReturn:
    # A polite kill cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Imports make a million objects that live to the end. Searching them for cycles again and again is wasted.
    gc.set_threshold(200_000)
    sys.exit(run())
