"""From settings to a report: planning, worker processes and the cache."""
