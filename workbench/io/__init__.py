"""Reading and writing files. The codec libraries are imported on first use, so that the window opens without them."""
