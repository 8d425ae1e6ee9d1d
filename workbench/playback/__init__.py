"""Playback: the player, the threads that supply it, and the process that feeds the sound device."""
