"""Time zones. A season and a time of day are local, so a column keeps the clock of its training."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo

from ..core.arrays import Array, Codes
from .labels import Categories, Label, as_label, recoded
from .warning import warn

UTC = ("+00:00",)
_OFFSET = re.compile(r"[+-]\d\d:\d\d(:\d\d)?$")


def zones_of(values: Array, dates: Categories) -> list[str]:
    """The column's one named zone, such as Europe/Rome; or else the offsets that it has, if any."""
    offsets = _offsets(dates)
    zones = (getattr(value, "tzinfo", None) for value in values) if offsets else ()
    # zoneinfo calls the name `key`, and pytz `zone`.
    names = {getattr(zone, "key", getattr(zone, "zone", "")) for zone in zones if zone}
    return [*names] if len(names) == 1 and all(names) else offsets


def on_clock(dates: Categories, rows: Codes, zones: Sequence[str]) -> tuple[Categories, Codes]:
    """Without offsets: moved to the zone if there is just one, or else each on its own clock."""
    if not _offsets(dates):
        return dates, rows
    zone = _zone(zones[0]) if len(zones) == 1 else None
    return recoded([_clock_time(label, zone) for label in dates.labels], rows)


def warn_of_new_offset(dates: Categories, zones: Sequence[str], what: str) -> None:
    """Offsets alone cannot tell summer time from another place's clock."""
    new = [offset for offset in _offsets(dates) if offset not in zones]
    if new and zones and _OFFSET.match(zones[0]) and tuple(zones) != UTC:
        read_as = f"moved to {zones[0]}" if len(zones) == 1 else "read by their own clock"
        warn(
            f"{what} holds times in the zone {new[0]}, where training had {', '.join(zones)}, and "
            f"they were {read_as}: if that is wrong, give the local times without a zone"
        )


def _offsets(dates: Categories) -> list[str]:
    matches = (_OFFSET.search(label or "") for label in dates.labels)
    return sorted({match[0] for match in matches if match})


def _zone(name: str) -> tzinfo | None:
    return datetime.strptime(name, "%z").tzinfo if _OFFSET.match(name) else ZoneInfo(name)


def _clock_time(label: Label, zone: tzinfo | None) -> Label:
    if not label or not _OFFSET.search(label):
        return label
    moment = datetime.fromisoformat(label)
    with suppress(OverflowError):  # 9999-12-31 has no next day
        moment = moment.astimezone(zone or moment.tzinfo)
    return as_label(moment.replace(tzinfo=None))
