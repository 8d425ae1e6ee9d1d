"""Separation methods: the contract, the registry, and a file or folder for each method."""
