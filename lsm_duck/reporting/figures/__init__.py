"""The figures: queries in `sql/figures/` give the numbers, and matplotlib draws them."""
