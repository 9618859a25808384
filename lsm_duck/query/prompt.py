"""The interactive prompt."""

import readline  # noqa: F401 - importing it gives `input` history and line editing
import sys

from lsm_duck.core.errors import UserError
from lsm_duck.lake.reader import Lake
from lsm_duck.query.running import describe_tables, plain_errors, run_query

GREETING = "End a query with ;   .tables [NAME] lists columns   .quit or Ctrl-D leaves"


def prompt(lake: Lake, form: str) -> None:
    print(f"Tables: {', '.join(lake.tables)}\n{GREETING}", file=sys.stderr)
    with lake.connect() as connection:
        while True:
            try:
                text = _read_statement()
                if text in (".quit", ".exit"):
                    return
                with plain_errors(lake):
                    if text.startswith(".tables"):
                        print(describe_tables(lake, text.rstrip(";").split()[1:]))
                    elif text.startswith("."):
                        raise UserError(GREETING)
                    else:
                        run_query(connection, text, form)
            except EOFError:
                return
            except KeyboardInterrupt:
                print(file=sys.stderr)
            except UserError as error:
                print(error, file=sys.stderr)


def _read_statement() -> str:
    text = ""
    while not (text.startswith(".") or text.endswith(";")):
        text = f"{text}\n{input('     ...> ' if text else 'lsm-duck> ')}".strip()
    return text
