"""A synthetic experiment with all that a figure must cope with, and ways to inspect a figure."""

from itertools import combinations
from unittest.mock import patch

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

import lsm_duck
from lsm_duck.reporting.figures import canvas, plotting
from tests.support.experiment import Experiment

MARKUP, MATHS, HIDDEN, CLIMBING = "<b>x</b> 'y' \"z\"", "$a_b$", "_x", "../x"
LONG = "a_very_long_model_name_" * 4
GAP = slice(100, 300)


def awkward_experiment(folder):
    """MARKUP lacks NEE, MATHS a site, HIDDEN some days, and the first site some wind.

    CLIMBING has a planted fault: too much Qle in windy daylight.
    """
    made = Experiment(folder, sites=3, days=40)
    for unused in ("lsm", "other"):
        del made.runs[unused], made.catalog["models"][unused]
    for index, name in enumerate((MARKUP, MATHS, HIDDEN, CLIMBING, LONG)):
        made.add_model(name, 0.6 + 0.4 * index)
    first = made.sites[0]
    for fluxes in made.runs[MARKUP].values():
        del fluxes["NEE"]
    del made.runs[MATHS][first]
    for values in made.runs[HIDDEN][first].values():
        values[GAP] = np.nan
    for site, weather in made.weather.items():
        made.runs[CLIMBING][site]["Qle"] += 80 * (weather["Wind"] > 2) * (weather["SWdown"] > 200)
    made.weather[first]["Wind"][:400] = np.nan
    made.catalog["filters"] = {"warm": "Tair > 285", "never": "Tair > 400"}
    made.catalog["analysis"] |= {
        "drivers": ["Tair", "VPD", "Wind", "SWdown"],
        "pairs": [["Tair", "VPD"], ["Tair", "Wind"], ["Wind", "SWdown"]],
        "thresholds": [80],
    }
    return made.write()


def sheets(lake, figures, **options):
    """What `plot` would draw, by file name, without drawing it."""
    found = {}
    with patch.object(plotting, "save", lambda sheet, path, *_: found.update({path.stem: sheet})):
        lsm_duck.plot(figures, lake=lake, jobs=1, **options)
    return found


def drawn(sheet, mm=None):
    """The figure, and each text that it shows with its box in pixels."""
    boxes, original = [], Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text().strip():
            boxes.append((text, text.get_window_extent(renderer).frozen()))
        original(text, renderer)

    with canvas.styled(), patch.object(Text, "draw", record):
        figure = canvas.lay_out(sheet, canvas.Finish(mm and mm / 25.4))
        FigureCanvasAgg(figure).draw()
    return figure, boxes


def words(boxes):
    """All the text, without the breaks that wrapping adds."""
    return squeezed("".join(text.get_text() for text, _ in boxes))


def squeezed(text):
    return "".join(text.split())


def layout_faults(figure, boxes):
    upright = [(t.get_text(), box) for t, box in boxes if t.get_rotation() % 90 == 0]
    inner = [(text, box.padded(-1).extents.tolist()) for text, box in upright]
    page_box = figure.bbox
    clipped = [
        t for t, b in upright if not (page_box.contains(*b.min) and page_box.contains(*b.max))
    ]
    return clipped + [
        (one, other)
        for (one, a), (other, b) in combinations(inner, 2)
        if a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
    ]
