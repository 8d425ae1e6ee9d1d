"""Judging stems: scores against references, tuning by those scores, and listening tests."""
