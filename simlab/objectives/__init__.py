"""Losses of rows, from their distances to cases. An objective never sees the embedding's inside."""

from simlab.objectives.base import Objective
from simlab.objectives.class_energy import ClassEnergy, class_energies
from simlab.objectives.neighbour_mean import NeighbourMean
from simlab.objectives.neighbour_vote import NeighbourVote
from simlab.objectives.range_energy import RangeEnergy
from simlab.objectives.soft_neighbours import SoftNeighbours

__all__ = [
    "ClassEnergy",
    "NeighbourMean",
    "NeighbourVote",
    "Objective",
    "RangeEnergy",
    "SoftNeighbours",
    "class_energies",
]
