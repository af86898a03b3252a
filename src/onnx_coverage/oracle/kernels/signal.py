"""Fourier transforms."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...values.types import Array
from .node import Kernel, Node, double


def stft(node: Node, signal: Array, step: Array, window: Array | None = None, length: Array | None = None) -> Array:
    """PyTorch exports a real signal without its last axis, which onnx's kernel refuses."""
    parts = double(signal if signal.ndim == 3 else signal[..., None])
    values = parts[..., 0] if parts.shape[-1] == 1 else parts[..., 0] + 1j * parts[..., 1]
    implied = values.shape[1] if window is None else len(window)
    size = implied if length is None else length.item()
    frames = sliding_window_view(values, size, axis=1)[:, :: step.item()]
    spectrum = np.fft.fft(frames if window is None else frames * double(window))
    if node["onesided"]:
        spectrum = spectrum[..., : size // 2 + 1]
    return node.narrowed(np.stack([spectrum.real, spectrum.imag], -1), signal)


KERNELS: dict[str, Kernel] = {"STFT": stft}
