"""Haughton et al.'s (2018) experiments on what makes fluxes predictable."""
