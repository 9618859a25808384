"""The jobs of a build, in the order of the data: each runs in a worker and writes files."""
