"""Mains hum. `tracking.py` follows it, `detection.py` decides whether it is there, and `kernels.py` has the loops."""
