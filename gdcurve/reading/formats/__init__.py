"""From a file, a frame or a matrix to a `Sheet`: named columns of cells."""
