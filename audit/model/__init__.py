"""The types that all other packages share: a call, what it does, and the assistant that makes it."""
