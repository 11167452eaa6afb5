"""From bytes to rows: tables, their columns, and files of labels."""
