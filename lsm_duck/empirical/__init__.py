"""Empirical flux models, trained out of sample."""
