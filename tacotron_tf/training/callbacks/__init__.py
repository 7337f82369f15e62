"""Extras that the loop calls. None of them changes what is learned."""
