"""What every layer shares: errors, array types, parameters, plots as data, and text."""
