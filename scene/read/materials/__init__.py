"""The color and the opacity that materials give a surface."""
