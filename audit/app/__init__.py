"""The use cases, which any front end can call; the list of all checks; and the background jobs."""
