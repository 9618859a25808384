from typing import Any

import click

from lsm_duck.cli.explain import answer_options

# Click uses 1 and 2 for mistakes.
REGRESSION_STATUS = 3


@click.command("compare")
@click.argument("a")
@click.argument("b")
@click.option(
    "--fail-on-regression",
    is_flag=True,
    help=f"Exit with status {REGRESSION_STATUS} if B is significantly worse than A, "
    "or lacks output that A has.",
)
@answer_options
def command(fail_on_regression: bool, form: str, **choices: Any) -> None:
    """Show what changed from A, the baseline, to B, the candidate.

    Every change is B minus A, on the timesteps that both have.

    \b
    Example:
      lsm-duck compare main my-branch --by days_since_rain
      lsm-duck compare main my-branch --format markdown --fail-on-regression
    """
    from lsm_duck.diagnosis.comparison import compare

    result = compare(**choices)
    click.echo(result.formatted(form))
    if fail_on_regression and result.regression:
        click.get_current_context().exit(REGRESSION_STATUS)
