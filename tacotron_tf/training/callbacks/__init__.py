"""Extras that the loop calls, one a file. None of them changes what is learned."""
