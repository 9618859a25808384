"""Where a model loses, and what a change to it did."""
