"""From any audio file to samples, through PyAV."""
