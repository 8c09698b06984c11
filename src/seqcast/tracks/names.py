"""What the columns of a point table are usually called, the likeliest first."""

import re
from collections.abc import Iterable

from seqcast.tables.names import words

_THINGS = ("track", "trajectory", "traj", "trip", "order", "segment", "ride", "route", "journey", "activity")
_MOVERS = ("vehicle", "device", "ship", "vessel", "taxi", "flight", "storm", "object", "animal", "user")

IDS = (
    *(f"{thing}_id" for thing in _THINGS),
    *("track", "trajectory", "trip", "tid", "order_no", "order_number", "waybill_id"),
    *("轨迹id", "轨迹编号", "轨迹号", "订单id", "订单号", "订单编号", "运单号", "行程id", "行程编号"),
    *("mmsi", "id", "order", "轨迹", "订单", "编号", "icao24", "sid"),
    *(f"{mover}_id" for mover in _MOVERS),
    *("individual-local-identifier", "uid", "车辆id", "车辆编号", "车牌号", "设备id", "设备号", "用户id"),
)
LABELS = ("label", "标签", "class", "类别", "target", "category", "分类", "mode", "transportation_mode")

_UNIT = r"( ?(deg|degrees?|dd|e6|度|wgs84|[ne]))?"
_LATITUDE = re.compile(rf"((gps|point|pos|position|location) ?)?(lat|latitude|纬度|緯度){_UNIT}")
_LONGITUDE = re.compile(rf"((gps|point|pos|position|location) ?)?(lng|lon|long|longitude|经度|經度){_UNIT}")
_POINT_READING = re.compile(r"speed|accuracy|provider|速度|精度|定位方式")


def first_named(wanted: Iterable[str], columns: Iterable[str]) -> list[str]:
    """The columns with these names, whatever their case and spacing, in the order of `wanted`."""
    by_key = {_key(column): column for column in reversed(list(columns))}
    return [by_key[key] for key in map(_key, wanted) if key in by_key]


def latitude_among(columns: Iterable[str]) -> str | None:
    return next((name for name in columns if _LATITUDE.fullmatch(words(name))), None)


def longitude_among(columns: Iterable[str]) -> str | None:
    return next((name for name in columns if _LONGITUDE.fullmatch(words(name))), None)


def is_point_reading(name: str) -> bool:
    return _POINT_READING.fullmatch(words(name)) is not None


def _key(name: str) -> str:
    return words(name).replace(" ", "")
