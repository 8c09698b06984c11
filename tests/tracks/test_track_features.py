import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tracks.track_samples import walks

from seqcast.generated.couriers import CHECKPOINTS, PLACES, courier_orders
from seqcast.tables import ReadOptions
from seqcast.tracks.features import STAGE, features_of, motion_of
from seqcast.tracks.networks import kept_points
from seqcast.tracks.ragged import Ragged
from seqcast.tracks.reading import understand
from seqcast.tracks.roles import Roles


def read(table, **roles):
    understood = understand(table, Roles.of(**roles), ReadOptions())
    return understood.tracks, understood.reading


def channels(features, family):
    return features.steps[:, np.equal(features.step_families, family)]


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.lists(st.floats(-1e6, 1e6, width=32) | st.just(np.nan), min_size=1), min_size=1))
def test_quantiles_are_those_of_each_track(tracks):
    levels = (0, 0.3, 0.5, 1)
    found = Ragged(np.array([len(track) for track in tracks])).quantiles(np.concatenate(tracks), levels)
    for track, ours in zip(tracks, found.T, strict=True):
        theirs = np.full(4, np.nan) if np.isnan(track).all() else np.nanquantile(track, levels)
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=0.2)


def test_motion_is_right_across_the_180th_meridian():
    table = pl.DataFrame({"time": [0, 100, 200], "lat": [0.0, 0, 0.01], "lng": [179.995, -179.995, -179.995]})
    motion = motion_of(read(table)[0])
    assert motion.speed[1:] == pytest.approx(11.1195, rel=1e-4)
    assert motion.east[1] == pytest.approx(1111.95, rel=1e-4) == motion.north[2]
    assert motion.left_turn[2] == pytest.approx(np.pi / 2, rel=1e-4)


def test_features_do_not_depend_on_the_longitude_or_the_date():
    here = features_of(*read(walks(8)))
    there = features_of(*read(walks(8, lng=180).with_columns(pl.col("time") + 10**7 + 13)))
    moving = np.not_equal(here.summary_families, "location")
    np.testing.assert_allclose(here.summaries[:, moving], there.summaries[:, moving], rtol=1e-3, atol=1e-3)


def test_a_track_s_features_do_not_depend_on_the_others():
    tracks, reading = read(courier_orders(10), places=PLACES, checkpoints=CHECKPOINTS)
    together = features_of(tracks, reading)
    for track in np.arange(10)[:, None]:
        alone = features_of(tracks.take(track), reading)
        np.testing.assert_array_equal(alone.summaries, together.summaries[track])
        np.testing.assert_array_equal(alone.steps, together.take(track).steps)


def test_distance_to_a_place_and_the_stage():
    table = pl.DataFrame({"time": [0, 10, 20], "lat": [50.0, 50.001, 50.002], "lng": 8.0})
    table = table.with_columns(a=50_002_000, b=8_000_000, due=15)
    features = features_of(*read(table, places="home=a:b", checkpoints="due"))
    assert np.sinh(channels(features, "distance to home")[:, 0]) == pytest.approx([222.39, 111.2, 0], abs=0.1)
    assert np.sinh(channels(features, STAGE)[:, 0]) == pytest.approx([0, 0, 1])


def test_long_tracks_lose_their_middle_and_short_ones_are_padded():
    assert kept_points(np.array([10, 2]), 4, 4).tolist() == [[0, 1, 8, 9], [0, 1, -1, -1]]


def test_the_classic_recipe_has_fourteen_features_in_each_track_s_own_range():
    features = features_of(*read(courier_orders(5), places=PLACES, checkpoints=CHECKPOINTS), classic=True)
    assert features.steps.shape[1] == 14
    assert features.ragged.min(features.steps[:, 1]).tolist() == [0] * 5
    assert features.ragged.max(features.steps[:, 1]).tolist() == [1] * 5
