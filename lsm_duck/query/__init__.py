"""Ad hoc SQL on a lake: running it, and writing its result."""
