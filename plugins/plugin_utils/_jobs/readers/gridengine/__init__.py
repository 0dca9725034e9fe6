"""The logs of Grid Engine and its descendants."""
