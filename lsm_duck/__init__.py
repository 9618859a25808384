"""Find the weather in which a land surface model loses to empirical benchmarks."""

__version__ = "0.1.0"
