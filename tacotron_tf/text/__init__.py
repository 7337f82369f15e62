"""The front end: written text in, sentences of symbols out. Start at `front_end.FrontEnd`."""
