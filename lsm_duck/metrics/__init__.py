"""The metric suite, and the scores made from it."""
