"""Bass from the rest, by a cutoff that follows the music."""
