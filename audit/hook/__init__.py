"""A hook call, from the launcher through the worker to the answer. `pipeline` tells the story."""
