"""A session's terminal summary, page, trace and JSON file."""
