"""What the parser reads beyond CommonMark, one rule to a file."""
