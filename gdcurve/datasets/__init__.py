"""Where tables come from: the paper's panels, downloads, users' files and synthetic families."""
