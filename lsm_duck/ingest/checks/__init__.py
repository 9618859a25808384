"""What must be true of a tower and of a run before either is scored."""
