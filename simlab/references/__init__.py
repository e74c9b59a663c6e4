"""Ways to generate a reference set from labelled rows."""

from simlab.references.gaussian import gaussian_reference
from simlab.references.recipe import METHODS, Recipe, automatic_method
from simlab.references.samples import kmeans_reference, medoid_reference, random_reference

__all__ = [
    "METHODS",
    "Recipe",
    "automatic_method",
    "gaussian_reference",
    "kmeans_reference",
    "medoid_reference",
    "random_reference",
]
