"""The one definition of each figure that more than one job report shows."""
