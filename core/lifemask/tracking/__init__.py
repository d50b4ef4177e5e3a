"""Video -> a take: ARKit weights, head pose and gaze for each frame."""
