"""`lifemask batch`: a head for each photo in a folder."""
