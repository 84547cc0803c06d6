"""Reports: their contents, and their HTML, CSV, LaTeX and PDF files."""
