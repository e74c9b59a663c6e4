"""The exact sorted energy and its gradient, on the CPU or a GPU."""

from simlab.energy.devices import available_devices, make_kernel, resolve_device
from simlab.energy.kernel import Kernel, Psi, energy_gaps

__all__ = ["Kernel", "Psi", "available_devices", "energy_gaps", "make_kernel", "resolve_device"]
