"""Census folders: one JSON file for each node, or the plain output of commands."""
