"""Whatever learns from the sales. Each model can be pickled."""
