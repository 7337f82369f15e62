"""The same as `tacotron-tf train`."""

import sys

from tacotron_tf.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
