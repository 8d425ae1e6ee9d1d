"""Vocals, drums, bass and the rest, by a small built-in network."""
