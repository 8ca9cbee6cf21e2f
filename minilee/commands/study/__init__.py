"""Methods side by side: `compare`, and the paper's Table 1 as one case of it."""
