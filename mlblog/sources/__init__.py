"""Step 1: find a site's posts and pages, and decide which of them may be shown."""
