"""Files and folders that are written whole or not at all."""

import os
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from seqcast.errors import InputError

type PathLike = str | os.PathLike[str]

EARLIER = ".seqcast-earlier"
_RUN_PREFIX = ".seqcast-run-"


@contextmanager
def atomic_file(path: PathLike) -> Iterator[Path]:
    """A scratch path to write, which replaces `path` when the block ends well."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is not an ordinary file. Give the name of a file to write.")
    with _scratch_folder(target.parent, ".seqcast-") as scratch:
        yield scratch / target.name
        _flush(scratch / target.name)
        (scratch / target.name).replace(target)


@contextmanager
def atomic_folder(folder: PathLike, results: Collection[str]) -> Iterator[Path]:
    """A scratch folder whose files replace all the `results` in `folder` when the block ends well.

    The earlier results step aside before any new one comes in, so two runs never mix. Other files stay.
    """
    folder = Path(folder)
    with _sole_writer(folder), _scratch_folder(folder, _RUN_PREFIX) as scratch:
        yield scratch
        written = sorted(scratch.iterdir())
        for file in written:
            _flush(file)
        earlier = folder / EARLIER
        earlier.mkdir(exist_ok=True)
        old = [name for name in results if (folder / name).is_file()]
        try:
            for name in old:
                (folder / name).replace(earlier / name)
            for file in written:
                file.replace(folder / file.name)
        except BaseException:
            for file in written:
                if not file.exists():
                    (folder / file.name).unlink()
            for name in old:
                if not (folder / name).exists():
                    (earlier / name).replace(folder / name)
            if not any(earlier.iterdir()):
                earlier.rmdir()
            raise
        # In one step, so that an interruption cannot leave a part of them behind.
        earlier.rename(scratch / EARLIER)


@contextmanager
def _sole_writer(folder: Path) -> Iterator[None]:
    """Wait for any other run to finish writing, and clear away what killed ones left. A kill frees the lock."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # Some file systems have no locks.
                descriptor = os.open(folder, os.O_RDONLY)
                held.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                for abandoned in folder.glob(f"{_RUN_PREFIX}*"):
                    shutil.rmtree(abandoned)
        yield


@contextmanager
def _scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    # Beside the target, because a rename is atomic only within one file system.
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=prefix, dir=parent) as scratch:
        yield Path(scratch)


def _flush(file: Path) -> None:
    with file.open("rb+") as opened:
        os.fsync(opened.fileno())
