"""Preprocessing, a learner and a classifier as one object, in the user's own units."""

from simlab.model.held_out_score import HeldOutScore
from simlab.model.model import Model
from simlab.model.predictor import resolve_learner

__all__ = ["HeldOutScore", "Model", "resolve_learner"]
