"""A book becomes one file with chapters, or a file for each chapter."""

from tacotron_tf.workflows.audiobook.book import Audiobook

__all__ = ["Audiobook"]
