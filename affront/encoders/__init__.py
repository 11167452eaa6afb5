"""All that loads or runs a Hugging Face checkpoint, and the devices that it runs on."""
