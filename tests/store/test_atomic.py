"""Each step of a write is made to fail in turn."""

import errno
import itertools
import os
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import pytest

from seqcast import InputError
from seqcast.store.atomic import atomic_file, atomic_folder

RESULTS = ("a.csv", "b.csv", "stale.csv", "fresh.csv")
OLD = {"a.csv": "old", "b.csv": "old", "stale.csv": "old", "notes.txt": "mine"}
NEW = {"a.csv": "new", "b.csv": "new", "fresh.csv": "new", "notes.txt": "mine"}
FAILURES = [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()]


def content(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}


def old_results(folder):
    folder.mkdir()
    for name, text in OLD.items():
        (folder / name).write_text(text)
    return folder


def write_folder(folder):
    with atomic_folder(folder, RESULTS) as scratch:
        for name in NEW.keys() & RESULTS:
            (scratch / name).write_text("new")


def write_file(folder):
    with atomic_file(folder / "a.csv") as scratch:
        scratch.write_text("new")


def fails_at(step, write, folder, failure, after):
    """Whether `write` came to that step. Between steps, where a kill lands, two runs never mix."""
    count = itertools.count()

    def faulty(real):
        def call(*arguments, **keywords):
            assert write is write_file or not {"old", "new"} <= set(content(folder).values())
            if next(count) != step:
                return real(*arguments, **keywords)
            if after:
                real(*arguments, **keywords)
            raise failure

        return call

    with pytest.MonkeyPatch.context() as patch, suppress(type(failure)):
        for name in ("replace", "fsync"):
            patch.setattr(os, name, faulty(getattr(os, name)))
        write(folder)
    return next(count) > step


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("failure", FAILURES)
def test_a_folder_is_as_it_was_after_a_failure_at_any_step(tmp_path, failure, after):
    for step in itertools.count():
        folder = old_results(tmp_path / str(step))
        failed = fails_at(step, write_folder, folder, failure, after)
        assert content(folder) == (OLD if failed else NEW)
        assert not [path for path in folder.iterdir() if path.is_dir()]
        if not failed:
            break
    assert step >= 9


@pytest.mark.parametrize("failure", FAILURES)
@pytest.mark.parametrize("step", [0, 1])
def test_a_file_is_as_it_was_after_a_failure_at_any_step(tmp_path, failure, step):
    folder = old_results(tmp_path / "out")
    assert fails_at(step, write_file, folder, failure, after=False)
    assert content(folder) == OLD and len(list(folder.iterdir())) == len(OLD)


def test_a_failure_while_writing_leaves_nothing_behind(tmp_path):
    folder = old_results(tmp_path / "out")
    with pytest.raises(KeyboardInterrupt), atomic_folder(folder, RESULTS) as scratch:
        (scratch / "a.csv").write_text("ne")
        raise KeyboardInterrupt
    assert content(folder) == OLD and len(list(folder.iterdir())) == len(OLD)


@pytest.mark.skipif(sys.platform == "win32", reason="folders cannot be locked")
def test_runs_take_turns_and_clear_away_what_a_killed_one_left(tmp_path):
    folder = old_results(tmp_path / "out")
    old_results(folder / ".seqcast-run-killed")
    with ThreadPoolExecutor() as pool, atomic_folder(folder, RESULTS) as scratch:
        (scratch / "stale.csv").write_text("first")
        second = pool.submit(write_folder, folder)
        assert not wait([second], timeout=0.1).done
    second.result()
    assert content(folder) == NEW and len(list(folder.iterdir())) == len(NEW)


def test_a_link_is_written_through_and_a_folder_is_refused(tmp_path):
    (tmp_path / "a.csv").symlink_to(tmp_path / "deep" / "real.csv")
    write_file(tmp_path)
    assert (tmp_path / "a.csv").is_symlink() and (tmp_path / "deep" / "real.csv").read_text() == "new"
    with pytest.raises(InputError, match="not an ordinary file"), atomic_file(tmp_path / "deep"):
        pass
