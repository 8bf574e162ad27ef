"""Functors that are written for one site, and the small arrays that they see."""
