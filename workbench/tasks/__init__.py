"""What users do with audio, as synchronous functions under the window, the command line and Python."""
