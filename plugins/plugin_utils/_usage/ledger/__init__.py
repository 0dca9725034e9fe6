"""What has been billed, which never changes, and what has been learnt since."""
