"""Files and frames to raw columns."""
