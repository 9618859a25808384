"""The demo: seeded synthetic towers, and toy models with known faults. None of it is real."""
