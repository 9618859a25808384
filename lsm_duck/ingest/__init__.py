"""Tower and model files, read into our units, signs and time convention."""
