"""Which network a tower file comes from, and so which of its values were measured."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsm_duck.ingest.dialects import FLAG_SUFFIXES, MEASURED_FLAGS, NETWORKS
from lsm_duck.ingest.formats.file import File
from lsm_duck.ingest.quantities import Terms
from lsm_duck.ingest.series import Values

MEASURED = "_measured"


def network_of(path: Path, facts: dict[str, Any]) -> str | None:
    """By the format or the attributes, and failing those by the file's name."""
    if "product" in facts:
        return facts["product"]
    stated = [facts.get(key, "") for key in ("source", "Production_source", "project")]
    for text in (*stated, *reversed(path.stem.split("_"))):
        for network in NETWORKS:
            if text.replace(" ", "").lower().startswith(network.lower()):
                return network
    return None


def read_measured(file: File, located: dict[str, Terms]) -> Values:
    """For each variable with flags, 1 where it was measured and 0 elsewhere, so as to average."""
    facts, settings = file.facts(), file.subject.settings
    network = network_of(file.path, facts)
    # FluxnetLSM says this of a file that it has averaged to a longer step.
    says_shares = facts.get("QC_flag_descriptions", "").lower().startswith("fraction")
    rules = MEASURED_FLAGS.get(network or "", {})
    shares: Values = {}
    for variable, terms in located.items():
        own = settings.variable(variable).measured or settings.measured
        rule = own or rules.get(variable) or rules.get("*", (0,))
        names = [flag_name(file, name) for _, name in terms]
        for name in filter(None, names):
            flags = file.series(name, summable=False)
            are_shares = not own and (says_shares or _look_like_shares(flags))
            wanted = (1,) if are_shares else rule
            measured = np.logical_or.reduce([np.isnan(flags), *(flags == flag for flag in wanted)])
            key = variable + MEASURED
            shares[key] = shares.get(key, 1) * measured.astype(np.float32)
            if are_shares:
                file.subject.note("info", "A flag is the share of its step that was measured.")
            elif not network and not own:
                message = "The source of the flags is unknown: 0 is taken to mean measured."
                file.subject.note("info", f"{message} `measured` in the catalog changes that.")
    return shares


def _look_like_shares(flags: NDArray) -> bool:
    return bool(np.fmax.reduce(flags, initial=0) <= 1 and ((flags > 0) & (flags < 1)).any())


def flag_name(file: File, name: str) -> str | None:
    usual = (file.names.find(name + end) for end in FLAG_SUFFIXES)
    own = file.attributes(name).get("flag_variable") if file.is_table else None
    return own or next(filter(None, usual), None)
