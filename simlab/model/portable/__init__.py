"""A metric as a weight and a curve for each column, for use in other systems."""

from simlab.model.portable.fidelity import Fidelity
from simlab.model.portable.form import PerColumnMetric
from simlab.model.portable.mixin import PortableMixin

__all__ = ["Fidelity", "PerColumnMetric", "PortableMixin"]
