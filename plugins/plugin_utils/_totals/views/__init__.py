"""Parts of pages that the job reports share."""
