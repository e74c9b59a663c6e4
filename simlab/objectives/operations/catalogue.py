"""Every operation that has a fused kernel."""

from simlab.objectives.operations.adam import ADAM
from simlab.objectives.operations.energy import ENERGY
from simlab.objectives.operations.pairs import CHAIN, DISTANCES
from simlab.objectives.operations.ranges import RANGE
from simlab.objectives.operations.votes import VOTE

OPERATIONS = DISTANCES, ENERGY, VOTE, RANGE, CHAIN, ADAM
