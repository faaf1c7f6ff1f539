"""The `audit` command."""

import gc

gc.set_threshold(100_000)  # at the default, collecting is a tenth of the time that a command takes to load
