"""Find the weather in which a land surface model loses to empirical benchmarks."""

from importlib import import_module

__version__ = "0.2.0"

# Loaded on first use, so that importing the package, and `--help`, cost nothing.
_HOMES = {
    "UserError": "core.errors",
    "build": "pipeline.build",
    "compare": "diagnosis.comparison",
    "connect": "lake.reader",
    "explain": "diagnosis.explanation",
    "plot": "reporting.figures.plotting",
    "export": "bundle.export",
    "report": "reporting.html.report",
    "score": "query.score",
    "verify": "bundle.checksums",
    "predictability": "pipeline.predictability",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'lsm_duck' has no attribute {name!r}")
    return getattr(import_module(f"lsm_duck.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
