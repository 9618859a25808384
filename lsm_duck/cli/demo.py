import shlex
from pathlib import Path

import click

from lsm_duck.cli.options import UserPath


@click.command("demo")
@click.argument("folder", metavar="[DIR]", type=UserPath(), default="demo")
def command(folder: Path) -> None:
    """Write a small synthetic experiment to DIR (default: demo), and build it.

    \b
    Example:
      lsm-duck demo
    """
    from lsm_duck.cli.summary import summarise
    from lsm_duck.core.text import text_table
    from lsm_duck.lake.reader import Lake
    from lsm_duck.pipeline.build import build
    from lsm_duck.reporting.html.report import report
    from lsm_duck.synthetic.experiment import MODELS, write_demo

    lake = build(write_demo(folder))
    page = report(lake, folder / "report.html")
    faults = [[f"  {name}", fault] for name, (_, fault) in MODELS.items()]
    click.echo(
        f"{summarise(Lake(lake))}\n\n"
        f"The towers and models are synthetic:\n{text_table(faults[0], faults[1:], left=2)}\n\n"
        "Try next:\n"
        f"  cd {shlex.quote(str(folder))}\n"
        "  lsm-duck explain shallow --flux Qle\n"
        "  lsm-duck compare shallow deepened --flux Qle --by days_since_rain\n"
        "  lsm-duck sql --examples\n"
        "  lsm-duck plot\n\n"
        f"Open the report in a browser: {page}"
    )
