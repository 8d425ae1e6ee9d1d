"""Array functions that several features share."""
