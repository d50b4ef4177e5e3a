"""Training samples: labelled photos, photos turned in 3D, and rendered heads."""
