"""Reading a command line as the shell would, without running anything."""
