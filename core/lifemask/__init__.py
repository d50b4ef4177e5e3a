"""Photos to a textured, animatable head."""
