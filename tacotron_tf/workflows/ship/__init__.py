"""Voices on their way out as exports, and on their way in from other toolkits."""
