"""The release. A store notes it with each load."""

VERSION = "0.2.0"
