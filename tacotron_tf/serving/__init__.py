"""The HTTP and Wyoming servers, and the try-it page."""
