"""Files on other machines, reached over the user's own ssh."""
