"""Users' columns in, codes and numbers out."""
