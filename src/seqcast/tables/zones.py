"""The local clock of a file whose stamps have a time zone or offsets."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from seqcast.tables.durations import DAY, HOUR, Ints

# One zone for each widespread rule of daylight saving, and London for stamps at its midnight.
_SUMMER_TIME_ZONES = ("America/New_York", "Europe/Berlin", "Europe/London", "Australia/Sydney")
_NEIGHBOURS = ("America/Chicago", "America/Denver", "America/Los_Angeles", "Europe/Helsinki")


@dataclass(frozen=True)
class Zone:
    """A named zone, or the offsets that a file showed and the moment from which each held."""

    name: str | None = None
    starts: tuple[int, ...] = ()
    offsets: tuple[int, ...] = ()

    @classmethod
    def from_offsets(cls, utc: Ints, offsets: Ints) -> Zone:
        order = np.argsort(utc, kind="stable")
        utc, offsets = utc[order], offsets[order]
        changes = np.flatnonzero(np.diff(offsets, prepend=offsets[0] - 1))
        # Series from several zones share no local clock.
        if len(changes) > 4 + 4 * (utc[-1] - utc[0]) // (365 * 24 * HOUR):
            return cls("UTC")
        # A zone that explains every offset also knows the next change.
        days = np.union1d(np.flatnonzero(np.diff(utc // DAY)), [*changes, *changes[1:] - 1, len(utc) - 1])
        for name in (*_SUMMER_TIME_ZONES, *_NEIGHBOURS) if len(changes) > 1 else ():
            if np.array_equal(cls(name).offset_at(utc[days]), offsets[days]):
                return cls(name)
        return cls(None, tuple(utc[changes].tolist()), tuple(offsets[changes].tolist()))

    def offset_at(self, utc: Ints) -> Ints:
        if self.name is None:
            return np.asarray(self.offsets)[np.maximum(np.searchsorted(self.starts, utc, side="right") - 1, 0)]
        if self.name == "UTC":
            return np.zeros_like(utc)
        moments = pl.Series(utc.ravel()).cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(self.name)
        return moments.dt.replace_time_zone(None).to_physical().to_numpy().reshape(utc.shape) - utc

    def local(self, utc: Ints) -> Ints:
        return utc + self.offset_at(utc)

    def utc(self, local: Ints) -> Ints:
        return local - self.offset_at(local - self.offset_at(local))

    def continued(self, newer: Zone) -> Zone:
        """This clock with the changes that a newer file shows, unless that file is on another clock."""
        if self.name or newer.name or max(abs(offset - self.offsets[-1]) for offset in newer.offsets) > HOUR:
            return self
        kept = sum(start < newer.starts[0] for start in self.starts)
        return Zone(None, self.starts[:kept] + newer.starts, self.offsets[:kept] + newer.offsets)


def zone_behind_utc(utc: Ints) -> Zone | None:
    """Opening hours in UTC move twice a year. Give the zone in which they stand still, if any."""

    def scatter(name: str) -> tuple[int, bool]:
        clocks = np.unique(Zone(name).local(utc) % DAY)
        return len(clocks), bool(clocks[0])

    in_utc = scatter("UTC")[0]
    if not 1 < in_utc <= len(utc) // 10:
        return None
    best = min(_SUMMER_TIME_ZONES, key=scatter)
    return Zone(best) if scatter(best)[0] < in_utc else None
