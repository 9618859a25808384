"""Print each dependency in pyproject.toml, pinned to its lower bound."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
for requirement in project["dependencies"]:
    if ">=" not in requirement:
        raise SystemExit(f"{requirement} needs a lower bound in pyproject.toml.")
    print(requirement.replace(">=", "==", 1))
