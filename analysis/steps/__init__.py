"""Each step turns Sales into one part of the Results."""
