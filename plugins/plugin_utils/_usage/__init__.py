"""What the runs of a history used, and how long they waited."""
