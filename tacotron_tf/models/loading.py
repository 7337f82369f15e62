"""Builds the networks that a voice describes."""

import keras

from tacotron_tf.formats.voice_folder import StoredVoice
from tacotron_tf.formats.voice_spec import NetworkSpec, VoiceSpec
from tacotron_tf.layers.weights import assign_weights, no_larger_than
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.registry import network_settings


def build_network(spec: VoiceSpec, network: NetworkSpec, role: str) -> keras.Layer:
    context = ModelContext(network.mel, spec.symbols, spec.speakers, spec.text)
    return network_settings(network.settings, role).build(context)


def load_networks(voice: StoredVoice) -> dict[str, keras.Layer]:
    spec = voice.spec
    with no_larger_than(voice.weights):
        networks = {role: build_network(spec, each, role) for role, each in spec.networks.items()}
    assign_weights(networks, voice.weights)
    return networks
