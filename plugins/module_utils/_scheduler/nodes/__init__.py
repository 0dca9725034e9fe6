"""Lists a scheduler's nodes."""
