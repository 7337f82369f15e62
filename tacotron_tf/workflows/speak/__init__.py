"""Speaking text into files, folders, pipes and the sound device."""
