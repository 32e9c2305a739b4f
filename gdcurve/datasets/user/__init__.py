"""Users' own tables: from a file or a DataFrame to a Table."""
