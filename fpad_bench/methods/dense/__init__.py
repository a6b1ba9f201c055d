"""`dense`: scale-free proposals that know no class, scored by their likeness to each class."""
