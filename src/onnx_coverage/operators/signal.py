"""Fourier transforms, their windows, and decoding images."""

import io
from collections.abc import Iterator

import numpy as np

from ..values.types import ELEMENT_TYPES, Array
from .family import LONG, Family, Feature, feature, floats, setting, use
from .use import Constant, Use


class DFT(Family):
    ops = ("DFT",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 8, 1), axis=1)

    def other_uses(self) -> Iterator[Use]:
        yield use(dft_length=8)

    def features(self) -> Iterator[Feature]:
        complex_ = use(x=self.data(2, 8, 2))
        yield Feature("complex input", complex_)
        yield feature("inverse=1", inverse=1, **complex_)
        yield feature("inverse=1 on real input", inverse=1)
        yield setting(onesided=1)
        for length in (1, 6, 7, LONG):
            yield feature(f"a length of {length}", x=self.data(1, length, 1))
        yield feature("onesided=1 with an odd length", onesided=1, x=self.data(2, 7, 1))
        for length in (4, 5, 16, 11):
            yield setting(dft_length=length)
            yield setting(dft_length=length, onesided=1)
        if self.version >= 20:
            yield feature(
                "inverse=1 with onesided=1",
                inverse=1,
                onesided=1,
                x=self.data(2, 5, 2) * floats([1, 0], [1, 1], [1, 1], [1, 1], [1, 0]),
            )
        yield feature("inverse=1 with dft_length", inverse=1, dft_length=16, **complex_)
        for axis in (0, 1, 2, -2, -3):
            yield feature(f"axis={axis} at rank 4", axis=axis, x=self.data(2, 4, 3, 2))
        yield feature("axis at its default, at rank 4", axis=None, x=self.data(2, 4, 3, 2))


class STFT(Family):
    ops = ("STFT",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 16, 1), frame_step=4, window=Constant(self.positive(8)), frame_length=8, onesided=1)

    def features(self) -> Iterator[Feature]:
        yield setting(onesided=0)
        yield feature("complex input", onesided=0, x=self.data(2, 16, 2))
        yield feature("no window", window=None)
        yield feature("no frame_length", frame_length=None)
        yield feature("an odd frame length", window=Constant(self.positive(5)), frame_length=5)
        yield feature("a step that leaves samples over", frame_step=3)
        yield feature("a step longer than the frame", frame_step=9, x=self.data(1, 20, 1))
        yield feature("one frame", x=self.data(2, 8, 1))


class Window(Family):
    ops = ("BlackmanWindow", "HammingWindow", "HannWindow")

    def everyday(self) -> Use:
        return use(size=8)

    def features(self) -> Iterator[Feature]:
        yield setting(periodic=0)
        yield setting(size=7)
        yield setting(size=7, periodic=0)
        yield setting(size=LONG)
        yield setting(alpha=0.75, beta=0.25)
        yield feature("output_datatype=double", output_datatype=ELEMENT_TYPES["double"])


class MelWeightMatrix(Family):
    ops = ("MelWeightMatrix",)

    def everyday(self) -> Use:
        return use(num_mel_bins=8, dft_length=16, sample_rate=8192, lower_edge_hertz=0.0, upper_edge_hertz=4096.0)

    def features(self) -> Iterator[Feature]:
        yield feature(
            "a band within the spectrum", dft_length=64, num_mel_bins=4, lower_edge_hertz=300.0, upper_edge_hertz=3000.0
        )
        yield feature("output_datatype=double", output_datatype=ELEMENT_TYPES["double"])


class ImageDecoder(Family):
    ops = ("ImageDecoder",)

    def encoded(self, format: str, pixels: Array | None = None) -> Array:
        from PIL import Image  # slow to load, and needed only here

        file = io.BytesIO()
        Image.fromarray(self.whole(0, 256, 3, 4, 3, dtype=np.uint8) if pixels is None else pixels).save(file, format)
        return np.frombuffer(file.getvalue(), np.uint8)

    def everyday(self) -> Use:
        return use(x=self.encoded("PNG"))

    def features(self) -> Iterator[Feature]:
        yield setting(pixel_format="BGR")
        grey = self.encoded("PNG", self.whole(0, 256, 3, 4, dtype=np.uint8))
        yield feature("pixel_format=Grayscale", pixel_format="Grayscale", x=grey)
        for format in ("BMP", "PPM", "TIFF"):
            yield feature(f"a {format} file", x=self.encoded(format))
