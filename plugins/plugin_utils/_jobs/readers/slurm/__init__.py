"""What sacct exports, as text or as JSON."""
