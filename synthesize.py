"""The same as `tacotron-tf synthesize`."""

import sys

from tacotron_tf.cli.main import main

if __name__ == "__main__":
    main(["synthesize", *sys.argv[1:]])
