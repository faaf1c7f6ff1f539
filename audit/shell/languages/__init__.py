"""What code in other languages than the shell's would run, remove or send to a database."""
