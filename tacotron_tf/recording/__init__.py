"""Recording a voice in the browser, and fine-tuning on it."""
