"""Watches scheduler daemons, and says what they are busy with."""
