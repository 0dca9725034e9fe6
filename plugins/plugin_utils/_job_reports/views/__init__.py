"""The index page, and the settings to start from."""
