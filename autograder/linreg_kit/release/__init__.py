"""Makes what is handed out and uploaded, from a course."""
