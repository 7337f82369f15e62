"""The English front end as a graph. Start at `reader.TextReader`.

All its stages work on strings. A sound is one private-use character, `FIRST_CODE` plus its id, so
a finished word can pass through later stages beside words that are still letters.
"""
