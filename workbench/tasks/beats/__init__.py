"""Finds the beats of a song: its onsets here, and a path through them in a process that runs librosa."""
