"""The figures of a session, worked out from the model alone."""
