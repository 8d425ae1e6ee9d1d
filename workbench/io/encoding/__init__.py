"""From samples to audio files, with their tags and speakers."""
