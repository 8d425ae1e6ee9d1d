"""Signals, content keys, fits, the caches and the scheduler."""
