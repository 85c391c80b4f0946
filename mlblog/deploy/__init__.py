"""Publishing to GitHub Pages: from here to a git branch, or from an Actions workflow."""
