"""Separation by stereo position."""
