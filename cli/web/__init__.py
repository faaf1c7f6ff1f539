"""The pages: those that `audit ui` serves, and the one that `audit report --html` writes."""
