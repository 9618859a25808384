"""The drivers that a catalog adds: `derived`, and each model's `states`."""

import re

from lsm_duck.catalog.document import Entry
from lsm_duck.core.variables import OWN_NAME, VARIABLES

# Columns that lie beside the drivers in some table or query.
_TAKEN = (
    *VARIABLES,
    *("model", "flux", "site", "time", "igbp", "cell"),
    *("observed", "simulated", "error", "is_loss"),
)
_ENDINGS = ("_measured", "_bar", "_bin")


def own_drivers(section: Entry) -> dict[str, Entry]:
    """The entries of a section, once their names are known to be fit for columns."""
    taken = {name.lower(): name for name in _TAKEN}
    entries = section.named()
    for name, entry in entries.items():
        if not re.fullmatch(OWN_NAME, name):
            entry.fail(
                "the name becomes a column, so it must start with a letter, and have at most 60 "
                "plain letters, digits and underscores."
            )
        if other := taken.get(name.lower()):
            entry.fail(f"there is already a column `{other}`. Choose another name.")
        if name.lower().endswith(_ENDINGS):
            entry.fail(f"names that end in {', '.join(_ENDINGS)} are reserved. Choose another.")
    return entries


def read_derived(section: Entry) -> dict[str, str]:
    return {name: entry.text() for name, entry in own_drivers(section).items()}
