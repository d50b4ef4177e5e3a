"""One file format each. A writer turns a head into the bytes of its files."""
