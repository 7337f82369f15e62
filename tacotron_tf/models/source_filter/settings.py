from dataclasses import dataclass
from typing import TYPE_CHECKING

from tacotron_tf.models.context import Context, NetworkSettings

if TYPE_CHECKING:
    from tacotron_tf.models.source_filter.network import SourceFilter


@dataclass(frozen=True)
class SourceFilterSettings(NetworkSettings):
    family: str = "source_filter"

    def build(self, context: Context) -> "SourceFilter":
        from tacotron_tf.models.source_filter.network import SourceFilter

        return SourceFilter(self, context)
