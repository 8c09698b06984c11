"""`seqcast demo`."""

import shlex
from pathlib import Path

import click

from seqcast.cli import flags
from seqcast.cli.classify import classify
from seqcast.cli.forecast import forecast
from seqcast.cli.results import write_table
from seqcast.errors import InputError

EXAMPLE = """\b
Example:
  seqcast demo --out my-demo"""
WIND = "--target power --known forecast_speed --past wind_speed --horizon 1d --capacity 2000"
ORDERS = (
    "--group rider --place shop=shop_lat:shop_lng --place customer=customer_lat:customer_lng "
    "--checkpoint picked_up_at --checkpoint delivered_at"
)


@click.command(epilog=EXAMPLE)
@click.option(
    "--out", type=flags.PATH, default="seqcast-demo", show_default=True, metavar="DIR", help="Where to write."
)
def demo(out: Path) -> None:
    """Generate a wind farm's file and a courier's, and run the real commands on them. Needs no network."""
    from seqcast.generated.couriers import courier_orders
    from seqcast.generated.wind import wind_farm

    jobs = [
        ("a wind farm", wind_farm(), "generated_wind.csv", forecast, WIND, out),
        ("courier orders", courier_orders(), "generated_orders.csv", classify, ORDERS, out / "couriers"),
    ]
    for _, _, name, _, _, folder in jobs:
        if (folder / "model.seqcast").exists() and not (out / name).exists():
            raise InputError(f"The demo would replace the results of a real run in {folder}. Choose another --out.")
    for subject, table, name, command, options, folder in jobs:
        write_table(table, out / name)
        arguments = [str(out / name), *options.split(), "--out", str(folder)]
        line = shlex.join(["seqcast", str(command.name), *arguments])
        click.echo(f"{out / name} is generated data for {subject}: nothing in it was measured.\n$ {line}\n")
        command.main(arguments, standalone_mode=False, obj=line)
        click.echo()
