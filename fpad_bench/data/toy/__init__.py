"""The built-in synthetic data set: drawn shapes, whose classes are ways of moving."""
