"""What needs no JVM."""

import subprocess
import sys
from collections import Counter

import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from seqcast.spark.batches import whole_groups
from seqcast.spark.sampling import Stratum, shares

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


@quick
@given(st.lists(st.integers(-4, 4), max_size=80), st.integers(1, 9), st.integers(1, 12), st.integers(1, 30))
def test_no_key_is_split_and_none_is_held_past_the_limit(keys, arrow_rows, most_rows, batch_rows):
    batches = pa.table({"key": pa.array(sorted(keys), pa.int64())}).to_batches(arrow_rows)
    tables = [Counter(table[0].to_pylist()) for table in whole_groups(iter(batches), most_rows, batch_rows)]
    assert all(tables)
    found = [pair for table in tables for pair in table.items()]
    assert found == sorted((key, min(count, most_rows + 1)) for key, count in Counter(keys).items())
    assert all(table.total() <= batch_rows + 2 * arrow_rows + most_rows + 1 for table in tables)


@quick
@given(st.lists(st.integers(1, 10**6), min_size=1, max_size=8), st.integers(100, 10**6))
def test_shares_fill_the_sample_and_leave_small_classes_whole(sizes, most):
    given = shares({str(number): Stratum(1, size) for number, size in enumerate(sizes)}, most)
    assert sum(given.values()) == min(most, sum(sizes))
    assert all(given[str(number)] >= min(size, most // len(sizes)) for number, size in enumerate(sizes))


def test_without_the_extra_a_command_says_what_to_install():
    hidden = "import sys; sys.modules['pyspark'] = None; from seqcast.cli.main import run; "
    done = python(hidden + "sys.exit(run(['spark', 'pack', 'points', '--out', 'packed']))")
    assert done.returncode == 2
    assert 'pip install ".[spark]"' in done.stderr


def test_help_and_the_local_models_do_not_import_pyspark():
    done = python(
        "import sys, seqcast; from seqcast.cli.main import run; run(['spark', 'fit', '--help']); "
        "seqcast.Forecaster, seqcast.TrackClassifier; sys.exit('pyspark' in sys.modules)"
    )
    assert done.returncode == 0
    assert "Examples:" in done.stdout


def test_a_worker_can_set_its_threads_before_polars_loads():
    assert python("import sys, seqcast.spark.worker; sys.exit('polars' in sys.modules)").returncode == 0
