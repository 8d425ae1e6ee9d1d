"""Pictures of sound. The name is plural because `workbench.spectrogram` is a public function."""
