"""Small generated tracks."""

import numpy as np
import polars as pl

START = 1_700_000_000
QUICK = {"transformer.steps": 30, "lstm.steps": 30}


def walks(tracks=60, points=20, speeds=(("walk", 1.4), ("bike", 5.0)), seed=0, lat=48.0, lng=11.0):
    """Tracks whose class is their speed, a point every 10 s, a track every hour."""
    random = np.random.default_rng(seed)
    kind = np.arange(tracks) % len(speeds)
    speed = np.array([speed for _, speed in speeds])[kind, None] * random.lognormal(0, 0.15, (tracks, points))
    heading = random.uniform(0, 7, (tracks, 1)) + random.normal(0, 0.3, (tracks, points)).cumsum(axis=1)
    north, east = ((10 * speed * part(heading)).cumsum(axis=1) / 111_195 for part in (np.cos, np.sin))
    track = np.repeat(np.arange(tracks), points)
    return pl.DataFrame(
        {
            "track_id": track,
            "time": START + 3600 * track + np.tile(10 * np.arange(points), tracks),
            "lat": (lat + north.ravel()).round(6),
            "lng": ((lng + east.ravel() / np.cos(np.radians(lat)) + 180) % 360 - 180).round(6),
            "label": np.array([name for name, _ in speeds])[kind[track]],
        }
    )


def packed_row(order, points, label="0", places=("0",) * 8, checkpoints=""):
    return "\t".join([order, "a", "b", *places, "c", label, points, checkpoints])


def packed_file(path, rows):
    path.write_text("\n".join(["\t".join(f"h{chr(97 + place)}" for place in range(15)), *rows]) + "\n")
    return path


def gpx(track):
    times = pl.from_epoch(track["time"]).dt.to_string("%Y-%m-%dT%H:%M:%SZ")
    points = "".join(
        f'<trkpt lat="{lat}" lon="{lng}"><time>{time}</time></trkpt>'
        for lat, lng, time in zip(track["lat"], track["lng"], times, strict=True)
    )
    return f'<gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>{points}</trkseg></trk></gpx>'
