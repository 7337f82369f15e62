"""Long recordings: cutting one into clips by its text, and drafting that text."""
