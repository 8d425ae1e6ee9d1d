"""Steady noise. `floor.py` finds its spectrum, and `gains.py` turns it down."""
