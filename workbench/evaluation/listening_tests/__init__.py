"""MUSHRA-like listening tests, their files and their statistics."""
