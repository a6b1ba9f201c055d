"""Annotation files of every dialect, read as they are: nothing is cleaned here."""
