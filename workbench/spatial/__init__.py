"""Sound in space: head-related responses, the binaural renderer, and the virtual room."""
