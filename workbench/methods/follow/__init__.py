"""Follows one voice or instrument from a few clicks on its notes. `method.py` says how the parts fit together."""
