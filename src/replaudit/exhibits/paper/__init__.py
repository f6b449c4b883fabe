"""PDF, LaTeX, docx, Markdown and HTML, read into tables and sentences."""
