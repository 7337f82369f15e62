"""English words as ARPAbet: the dictionary, heteronyms, and letter-to-sound for the rest."""
