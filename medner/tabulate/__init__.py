"""The output tables: one module each, with its columns and the function that fills them."""
