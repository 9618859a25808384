"""The conditions in which a model's errors stand out from those of its rivals."""
