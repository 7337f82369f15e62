"""From a text to its sentences of words. Start at `front_end.FrontEnd`."""
