"""Separation of convolutive mixtures, one frequency bin at a time: y = Wx."""
