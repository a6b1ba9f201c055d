"""Results sorted into entries and boards, and the tables of a board."""
