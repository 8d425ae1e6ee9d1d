"""Train the built-in network. Run each script from packaging/, as `python -m training.NAME`."""
