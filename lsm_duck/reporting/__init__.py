"""Results for people to look at: figures, and the HTML report."""
