"""Data and pictures for the lesson. No answer is here: the pictures use your own results."""
