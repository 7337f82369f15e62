"""What is wrong with a corpus, and the reports that say so."""
