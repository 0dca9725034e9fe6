"""What sacct exports, as text or as JSON, and Slurm's job completion log."""
