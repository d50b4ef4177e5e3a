"""Photo -> observations: faces, landmarks, the person mask and edges."""
