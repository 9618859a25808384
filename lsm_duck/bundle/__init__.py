"""Parquet bundles for collaborators: choosing what goes out, writing it and checking it."""
