"""Drums from the rest, by a small built-in network."""
