"""People's decisions on checked answers."""
