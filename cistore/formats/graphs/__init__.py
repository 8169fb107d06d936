"""The files and pictures of graphs."""
