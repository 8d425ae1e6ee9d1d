"""Clicks. `suspects.py` looks for them quickly, and `clicks.py` tries each suspect."""
