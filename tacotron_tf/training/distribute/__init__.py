"""Devices, replicas and workers: everything that knows of `tf.distribute` or Slurm."""
