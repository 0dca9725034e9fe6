"""The page that lists the delivered reports."""
