"""Write a tracker in a form that runs without torch."""
