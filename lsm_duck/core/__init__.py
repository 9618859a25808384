"""What every other package shares: the variables, errors, findings, names and jobs."""
