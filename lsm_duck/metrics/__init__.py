"""The metric suite, and the scores made from it.

>>> from lsm_duck import metrics
>>> metrics.nme(observed=[1, 3, 5, 7], simulated=[2, 3, 7, 12])
1.0
"""

from lsm_duck.metrics.definitions import (
    METRICS,
    corr,
    kurt_diff,
    mbe,
    nme,
    overlap,
    p5_diff,
    p95_diff,
    rmse,
    sd_diff,
    skew_diff,
)

__all__ = [
    "METRICS",
    "corr",
    "kurt_diff",
    "mbe",
    "nme",
    "overlap",
    "p5_diff",
    "p95_diff",
    "rmse",
    "sd_diff",
    "skew_diff",
]
