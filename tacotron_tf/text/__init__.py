"""Written text in, sentences of symbols out. Start at `frontend.front_end.FrontEnd`."""
