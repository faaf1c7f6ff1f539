"""One module for each command, named after it. Each has a Typer `app`, and only the one in use is imported."""
