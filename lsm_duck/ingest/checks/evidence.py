"""The few facts about one run that the guards weigh. They pass through JSON, and need no NumPy."""

from typing import Literal, NotRequired, TypedDict

from lsm_duck.catalog.spec import Stamp


class FluxEvidence(TypedDict):
    # The sign that was applied on reading, and whether anyone had stated the units.
    sign: int
    units_stated: bool
    # The share of values that are beyond all weather, and whether that is an unstable run's doing
    # as opposed to a wrong unit's.
    wild: float
    unstable: bool
    # The number of gaps, and of those that begin where the model is among its worst tenth.
    gaps: int
    gaps_where_worst: int
    # These three need enough values that the tower has too. The size is over the tower's.
    size: NotRequired[float]
    correlation: NotRequired[float]
    # From 1 if all values are positive to -1 if all are negative.
    lean: NotRequired[float]
    # What differs between the run's years, against the tower's.
    uneven: NotRequired[Literal["sign", "size"]]


class Timing(TypedDict):
    """A catalog's `stamp` and `shift_hours`."""

    stamp: Stamp
    shift_hours: float


class TimingFault(TypedDict):
    # Completes a sentence that starts with the site's name.
    words: str
    # Set only where the files settle it.
    remedy: Timing | None


class Evidence(TypedDict):
    file: str
    fluxes: dict[str, FluxEvidence]
    # Why the run has no values at this site, if it has none.
    absent: NotRequired[str]
    # Names in a table's site column that look like this site's, where it has no rows.
    near_names: NotRequired[list[str]]
    # Whether the same rows were read for every site.
    unsplit: NotRequired[bool]
    # The files in which this model keeps fluxes that it lacks here.
    companions: NotRequired[dict[str, str]]
    # The stamp that the files prove, on an unshifted clock.
    shown_stamp: NotRequired[Stamp]
    # If nothing proves the stamp: whether the run at least starts with the tower's record.
    unproved_start: NotRequired[bool]
    foreign_sunlight: NotRequired[TimingFault]
    out_of_time: NotRequired[TimingFault]


class StampReading(TypedDict):
    """How a run's stamps were read, so that its states can be read alike. Times are in seconds."""

    stamp: Stamp
    shift: int
    step: int
    zone: int
    noleap: bool
