"""The few operations that a training step in torch is made of, apart from its embedding.

Each is written in plain torch here, and as one Triton kernel in `fused`. Their tensors begin with
an axis of F folds and, where it applies, one of h heads. None reads from the device.
"""
