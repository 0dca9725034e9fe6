"""What every part may use: errors, opening and writing files, AWS, host names, and figures as text."""
