"""What a teacher does with the course: hand it out, put it on the web, and mark what comes back."""
