"""The members that fine-tune a Hugging Face checkpoint, and their exports."""
