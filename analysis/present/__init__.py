"""Results in; figures, tables and prose out. Nothing here fits a model."""
