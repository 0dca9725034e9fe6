"""What the nodes are, which of them differ from their peers or are sick, and what has changed."""
