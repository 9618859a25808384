"""The build: which steps are out of date, and running them."""
