"""Pretend GPUs. PyTorch reports them, and the GPU kernel computes for them on the CPU."""

from types import SimpleNamespace

import torch

from simlab.objectives.kernels import gpu
from simlab.objectives.kernels.gpu import TorchKernel

OLD_CARD = "CUDA error: no kernel image is available for execution on the device"


class _TorchOnTheCpu:
    """The torch module, except that every device is the CPU."""

    def __getattr__(self, name):
        return getattr(torch, name)

    def device(self, name):
        return torch.device("cpu")


def pretend(monkeypatch, cuda=0, mps=False, broken=()):
    """Give this machine GPUs, of which the ``broken`` raise when they first compute.

    The list that is returned gains a device's name for each block of real work that it does.
    """
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: cuda)
    card = SimpleNamespace(name="Pretend card", total_memory=8e9)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: card)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    monkeypatch.setattr(gpu, "torch", _TorchOnTheCpu())
    present = [f"cuda:{index}" for index in range(cuda)] + ["torch-cpu"]
    if cuda:
        present.append("cuda")
    if mps:
        present.append("mps")
    used = []

    def distances(self, anchors, projected):
        if self.device not in present:
            raise AssertionError("Torch not compiled with CUDA enabled")
        if self.device in broken:
            raise RuntimeError(f"{OLD_CARD}\nCUDA kernel errors might be asynchronously reported.")
        if projected.shape[-1] > 2:  # two references are the chooser's trial of a device
            used.append(self.device)
        return _distances(self, anchors, projected)

    monkeypatch.setattr(TorchKernel, "_distances", distances)
    return used


_distances = TorchKernel._distances
