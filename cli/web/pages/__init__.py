"""What each live page shows: a function from a visit to a template and its values."""
