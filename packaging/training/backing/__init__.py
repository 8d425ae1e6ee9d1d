"""Everything in a training mixture that is not a voice: finished instrumental music, and stems of our own making."""
