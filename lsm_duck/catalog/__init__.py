"""`data_catalog.yaml`: what it says, and which files it points at."""
