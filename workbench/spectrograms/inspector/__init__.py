"""Other views of a selection: its spectrum, its modulations, and its common fate."""
