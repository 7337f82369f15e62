"""Who speaks, and how: what FastPitch and the Tacotrons are told besides the text."""
