"""Shows profiles in the terminal, as a page and as a trace."""
