"""Masks that are painted by hand."""
