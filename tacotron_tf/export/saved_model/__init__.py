"""The SavedModel export: text to sound with nothing but TensorFlow's own operations."""
