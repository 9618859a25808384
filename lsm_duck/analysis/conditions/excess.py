"""Finding a fault by the errors that it makes."""

import numpy as np
from numpy.typing import NDArray

from lsm_duck.analysis.conditions.boxes import BoxFinder
from lsm_duck.analysis.conditions.sample import Sample, group_means

# Daylight alone has a concentration of 2 to 2.5. A box loses merit for falling short of this.
CONCENTRATION = 4.5
# Of two boxes that stand out as far, the one with twice the excess has a quarter more merit.
EXCESS_POWER = 1 / 3
# The share of a site's usual symptoms that is put down to the place, and not to its weather.
SITE_DISCOUNT = 0.7


class ExcessFinder(BoxFinder):
    """Finds a model's main faults, which hold much of its excess and may fade in gradually.

    The symptoms are a larger error than the rivals', and a larger or smaller flux than theirs,
    which holds none of the tower's noise. Timesteps count as much as the usual error in that light.
    """

    def __init__(self, sample: Sample, shares: tuple[float, float] = (0, 1)) -> None:
        super().__init__(sample, shares)
        self._excess, usual = sample.excess.sum(), sample.usual_error
        # In square roots, so that no spike decides.
        errors = np.sqrt(sample.error) - np.sqrt(sample.rival_errors).mean(axis=0)
        own, theirs = sample.sizes + usual / 2
        symptoms = np.stack([errors / np.sqrt(usual), np.log(own / theirs)])
        for symptom in symptoms:
            symptom -= SITE_DISCOUNT * group_means(sample.site_and_light, symptom)
        self._look_at(symptoms, usual)

    def _strength(self, share: NDArray, excess: NDArray, correlations: NDArray) -> NDArray:
        errors, size = correlations
        held = excess / np.maximum(excess, self._excess)
        focus = held**EXCESS_POWER * np.minimum(held / share / CONCENTRATION, 1)
        return np.where((errors > 0) & (excess > 0), np.sqrt(errors**2 + size**2) * focus, 0)
