"""What each project was granted, and how much of it is left."""
