"""The saturation vapour pressure, for ingest and the demo. SQL takes its constants from here."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy.typing import NDArray

MAGNUS = (610.94, 17.625, 243.04)


def saturation_pa(tair: "NDArray") -> "NDArray":
    """By the Magnus formula, from the temperature in K."""
    # `sql` reads the constants, and must start without NumPy.
    import numpy as np

    at_freezing, rate, offset = MAGNUS
    celsius = tair.astype(np.float64) - 273.15
    # The formula has a pole at 30 K, which only a faulty reading comes near.
    celsius[celsius < -200] = np.nan
    return at_freezing * np.exp(rate * celsius / (celsius + offset))
