"""A census of nodes: what they are, which differ from their peers, and which are sick."""
