"""What a check is, what it is given, and which checks the configuration puts in force."""
