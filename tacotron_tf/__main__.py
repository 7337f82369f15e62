"""`python -m tacotron_tf` is the `tacotron-tf` command."""

from tacotron_tf.cli.main import main

if __name__ == "__main__":
    main()
