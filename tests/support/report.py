"""Reading the report as a person does."""

import gzip
import re
from base64 import b64decode

from lsm_duck.lake.database import literal
from tests.support.awkward_names import AWKWARD

OWN = f"model = {literal(AWKWARD)} and flux = 'Qle'"
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


def shown(value, digits=2):
    return f"{value:,.{digits}f}".replace("-", "−")


def go_to(page, section):
    page.click(f"nav a:text-is('{section}')")
    page.wait_for_selector(f"nav [aria-current]:text-is('{section}')")


def cells(page, table):
    """A row is its cells' text by the first line of their headings."""
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))"
    heads, *body = page.locator(f"#{table} tr").evaluate_all(script)
    titles = [head.partition("\n")[0] for head in heads]
    return [dict(zip(titles, row, strict=True)) for row in body]


def tip(page):
    assert page.is_visible("#tip")
    terms, values = (page.locator(f"#tip {tag}").all_inner_texts() for tag in ("dt", "dd"))
    return dict(zip(terms, (value.replace("\xa0", " ") for value in values), strict=True))


def hovered(page, selector):
    page.hover(selector, force=True)
    return tip(page)


def all_text(page):
    """Of every section, as on paper."""
    page.emulate_media(media="print")
    text = page.inner_text("body")
    page.emulate_media(media="null")
    assert not {"undefined", "NaN", "null", "false"} & {word.strip(".,") for word in text.split()}
    return text.replace("\xa0", " ")


def fits_a4(page):
    """A browser shrinks or cuts what is wider than A4 within its margins."""
    page.set_viewport_size({"width": 702, "height": 1000})
    page.emulate_media(media="print")
    return page.evaluate("document.documentElement.scrollWidth") <= 702


def too_wide_for_a_phone(page):
    def width_of(section):
        go_to(page, section)
        return page.evaluate("document.documentElement.scrollWidth")

    sections = page.locator("nav a").all_inner_texts()
    return [section for section in sections if width_of(section) > PHONE["viewport"]["width"]]


def packed_content(file):
    """The JSON that a report carries."""
    packed = re.search(r'type="text/plain">(.*?)<', file.read_text())[1]
    return gzip.decompress(b64decode(packed)).decode()
