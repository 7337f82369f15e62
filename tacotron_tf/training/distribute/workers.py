"""The processes that train together, from TF_CONFIG or Slurm. This loads no TensorFlow."""

import json
import os
from dataclasses import dataclass

from tacotron_tf.errors import SettingsError
from tacotron_tf.training.distribute import slurm


@dataclass(frozen=True)
class Workers:
    """The processes that train together, and which of them this is. Rank 0 is the chief."""

    count: int = 1
    rank: int = 0
    tf_config: str = ""

    @classmethod
    def from_environment(cls) -> "Workers":
        text = os.environ.get("TF_CONFIG") or json.dumps(slurm.tf_config())
        try:
            config = json.loads(text)
            if not config:
                return cls()
            tasks = [
                (kind, index)
                for kind in ("chief", "worker")
                for index in range(len(config["cluster"].get(kind, ())))
            ]
            own = config["task"]["type"], config["task"]["index"]
            return cls(len(tasks), tasks.index(own), text)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise SettingsError(
                "TF_CONFIG does not name this worker. Unset it, or write it like "
                '{"cluster": {"worker": ["a:2222", "b:2222"]}, '
                '"task": {"type": "worker", "index": 0}}.'
            ) from None
