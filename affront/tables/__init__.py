"""From bytes to rows of typed cells. It knows no label and no corpus."""
