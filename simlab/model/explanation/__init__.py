"""Why a model gives a case its answer: the real cases like it, and the energies or weights."""

from simlab.model.explanation.base import Explanation
from simlab.model.explanation.energy import EnergyExplanation
from simlab.model.explanation.estimates import EstimateExplanation
from simlab.model.explanation.explaining import explain
from simlab.model.explanation.votes import VoteExplanation

__all__ = ["EnergyExplanation", "EstimateExplanation", "Explanation", "VoteExplanation", "explain"]
