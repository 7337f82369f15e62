"""A voice as ONNX: for sherpa-onnx and Piper, and for this toolkit without TensorFlow."""
