"""Spectra of overlapping segments. The segments are a view, and their detrending and tapering fuse."""

import warnings
from typing import Any, NamedTuple

import numpy as np

import lazyfuse
from lazyfuse import _core, fft
from lazyfuse._core import as_array, broadcast_to, ndarray, where
from lazyfuse._hints import ArrayLike
from lazyfuse._operands import compose_complex, inexact
from lazyfuse._shapes import moveaxis
from lazyfuse._statistics import squared_magnitude
from lazyfuse.scipy._optional import scipy
from lazyfuse.scipy.signal import _trends
from lazyfuse.scipy.signal._lines import PADDINGS, extended, overlap_added, sliding

__all__ = ["coherence", "csd", "istft", "periodogram", "spectrogram", "stft", "welch"]

_DEFAULT_SEGMENT = 256
_BOUNDARIES = PADDINGS | {"zeros": "constant"}


def _check_rate(fs: float) -> None:
    if not fs > 0:
        raise ValueError(f"Sampling frequency fs={fs} must be positive!")


class _Segments(NamedTuple):
    window: Any  # on the host, unless it was given on the device
    step: int
    nfft: int

    def gain(self, scaling: str, fs: float) -> Any:
        """What a squared spectrum is divided by."""
        if scaling == "spectrum":
            return abs(self.window.sum()) ** 2
        if scaling != "density":
            raise ValueError(f"Unknown scaling: {scaling!r}")
        _check_rate(fs)
        return fs * (abs(self.window) ** 2).sum()

    def frequencies(self, fs: float, onesided: bool) -> ndarray:
        return (fft.rfftfreq if onesided else fft.fftfreq)(self.nfft, 1 / fs)

    def times(self, count: int, fs: float, first: float) -> ndarray:
        return (_core.iota(count) * self.step + first) / float(fs)

    def transform(self, lines: ndarray, detrend: Any, scale: Any, onesided: bool) -> ndarray:
        """The scaled spectra, as (..., segment, frequency)."""
        frames = sliding(inexact(lines), self.window.shape, self.step)
        frames = frames.astype(np.promote_types(frames.dtype, np.float32), copy=False)
        if detrend:
            frames = as_array(detrend(frames)) if callable(detrend) else _trends.detrend(frames, type=detrend)
        precision = frames.dtype if self.window.dtype.kind != "c" else np.result_type(frames.dtype, 1j)
        weights = (self.window * scale).astype(
            precision if self.window.dtype.kind == "c" else np.finfo(precision).dtype
        )
        tapered = (frames * as_array(weights)).astype(precision, order="C", copy=False)
        return fft.rfft(tapered.real, self.nfft) if onesided else fft.fft(tapered, self.nfft)

    def folded(self, power: ndarray) -> ndarray:
        """Half a spectrum, with the power of the other half added."""
        terms = _core.iota(power.shape[-1])
        return where((terms > 0) & (2 * terms < self.nfft), power + power, power)


def _segments(window: Any, nperseg: Any, noverlap: Any, nfft: Any, length: int, overlap_share: int = 2) -> _Segments:
    if nperseg is not None and int(nperseg) < 1:
        raise ValueError("nperseg must be a positive integer")
    if isinstance(window, str | tuple):
        size = _DEFAULT_SEGMENT if nperseg is None else int(nperseg)
        if size > length:
            message = f"nperseg = {size} is greater than input length = {length}, using nperseg = {length}"
            warnings.warn(message, stacklevel=3)
        window = scipy.signal.get_window(window, min(size, length))
    else:
        window = window if isinstance(window, ndarray) else np.asarray(window)
        if window.ndim != 1 or not 0 < window.size <= length:
            raise ValueError("window must be 1-D, and no longer than the input signal")
        if nperseg is not None and nperseg != window.size:
            raise ValueError("value specified for nperseg is different from length of window")
    if nfft is not None and nfft < window.size:
        raise ValueError("nfft must be greater than or equal to nperseg.")
    overlap = window.size // overlap_share if noverlap is None else int(noverlap)
    if overlap >= window.size:
        raise ValueError("noverlap must be less than nperseg.")
    return _Segments(window, window.size - overlap, window.size if nfft is None else int(nfft))


def _averaged(values: ndarray, average: str) -> ndarray:
    if average == "mean":
        return values.mean(-2)
    if average != "median":
        raise ValueError(f"Parameter average={average!r} must be 'median' or 'mean'!")
    if values.dtype.kind == "c":
        return compose_complex(_averaged(values.real, average), _averaged(values.imag, average))
    evens = 2 * np.arange(1.0, (values.shape[-2] - 1) // 2 + 1)
    bias = 1 + float(np.sum(1 / (evens + 1) - 1 / evens))  # the median of so many exponential draws, over their mean
    return as_array(lazyfuse.median(values, -2) / bias)


def _nothing(shape: tuple[int, ...]) -> ndarray:
    return _core.empty(shape, np.float64, "C")


def csd(
    x: ArrayLike,
    y: ArrayLike,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> tuple[ndarray, ndarray]:
    """The frequencies and the cross spectral density, averaged over segments. It is real if x is y."""
    signals = [moveaxis(as_array(each), int(axis), -1) for each in ([x] if x is y else [x, y])]
    outer, lengths = np.broadcast_shapes(*(each.shape[:-1] for each in signals)), [each.shape[-1] for each in signals]
    if any(each.size == 0 for each in signals):
        return moveaxis(_nothing((*outer, min(lengths))), -1, axis), moveaxis(
            _nothing((*outer, min(lengths))), -1, axis
        )
    _check_rate(fs)
    dtype = np.result_type(*(each.dtype for each in signals), np.complex64)
    plan = _segments(window, nperseg, noverlap, nfft, max(lengths))
    onesided = return_onesided and all(each.dtype.kind != "c" for each in signals)
    scale = plan.gain(scaling, fs) ** -0.5
    spectra = [
        plan.transform(extended(each, 0, max(lengths) - each.shape[-1]), detrend, scale, onesided) for each in signals
    ]
    density = _averaged(squared_magnitude(spectra[0]) if x is y else spectra[0].conj() * spectra[1], average)
    density = (plan.folded(density) if onesided else density).astype(np.finfo(dtype).dtype if x is y else dtype)
    return plan.frequencies(fs, onesided), moveaxis(density, -1, int(axis))


def welch(
    x: ArrayLike,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> tuple[ndarray, ndarray]:
    """The frequencies and the power spectral density, averaged over segments."""
    return csd(x, x, fs, window, nperseg, noverlap, nfft, detrend, return_onesided, scaling, axis, average)


def periodogram(
    x: ArrayLike,
    fs: float = 1.0,
    window: Any = "boxcar",
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
) -> tuple[ndarray, ndarray]:
    """The frequencies and the power spectral density of the signal as one segment."""
    signal = moveaxis(moveaxis(as_array(x), axis, -1)[..., :nfft], -1, axis)
    window = "boxcar" if window is None else window
    return welch(signal, fs, window, signal.shape[axis], 0, nfft, detrend, return_onesided, scaling, axis)


def coherence(
    x: ArrayLike,
    y: ArrayLike,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    axis: int = -1,
) -> tuple[ndarray, ndarray]:
    """The frequencies, and the squared cross spectral density over the product of the signals' own."""
    first, second = as_array(x), as_array(y)
    (frequencies, cross), (_, own), (_, other) = (
        csd(one, two, fs, window, nperseg, noverlap, nfft, detrend, axis=axis)
        for one, two in ((first, second), (first, first), (second, second))
    )
    return frequencies, abs(cross) ** 2 / own / other


def _short_time(
    lines: ndarray, plan: _Segments, detrend: Any, scale: Any, onesided: bool, axis: int
) -> tuple[ndarray, bool]:
    """The spectra, and whether they are one-sided. A function that detrends finds its samples along `axis`."""
    if onesided and lines.dtype.kind == "c":
        warnings.warn("Input data is complex, switching to return_onesided=False", stacklevel=3)
        onesided = False

    def along_axis(frames: ndarray) -> ndarray:
        return moveaxis(as_array(detrend(moveaxis(frames, -1, axis))), axis, -1)

    spectra = plan.transform(lines, along_axis if callable(detrend) else detrend, scale, onesided)
    return spectra.astype(np.result_type(lines.dtype, np.complex64), copy=False), onesided


def spectrogram(
    x: ArrayLike,
    fs: float = 1.0,
    window: Any = ("tukey", 0.25),
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    mode: str = "psd",
) -> tuple[ndarray, ndarray, ndarray]:
    """The frequencies, the segments' times, and their spectra, with time as a new last axis."""
    if mode not in ("psd", "complex", "magnitude", "angle", "phase"):
        raise ValueError(f"unknown value for mode {mode}: it must be psd, complex, magnitude, angle or phase")
    signal = as_array(x)
    if signal.size == 0:
        return _nothing(signal.shape), _nothing(signal.shape), _nothing(signal.shape)
    lines = moveaxis(signal, axis, -1)
    plan = _segments(window, nperseg, noverlap, nfft, lines.shape[-1], overlap_share=8)
    values, onesided = _short_time(lines, plan, detrend, plan.gain(scaling, fs) ** -0.5, return_onesided, axis)
    if mode == "psd":
        values = plan.folded(squared_magnitude(values)) if onesided else squared_magnitude(values)
    elif mode == "magnitude":
        values = abs(values)
    elif mode != "complex":
        values = lazyfuse.angle(values) if mode == "angle" else lazyfuse.unwrap(lazyfuse.angle(values))
    times = plan.times(values.shape[-2], fs, plan.window.size / 2)
    return plan.frequencies(fs, onesided), times, moveaxis(values, -1, axis % signal.ndim)


def _density_or_spectrum(scaling: str) -> str:
    if scaling not in ("spectrum", "psd"):
        raise ValueError(f"Parameter scaling={scaling!r} not in ['spectrum', 'psd']!")
    return "density" if scaling == "psd" else scaling


def stft(
    x: ArrayLike,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: int | None = 256,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = False,
    return_onesided: bool = True,
    boundary: str | None = "zeros",
    padded: bool = True,
    axis: int = -1,
    scaling: str = "spectrum",
) -> tuple[ndarray, ndarray, ndarray]:
    """The frequencies, the segments' times, and the short-time Fourier transform, with time as a new last axis."""
    signal, scaling = as_array(x), _density_or_spectrum(scaling)
    if boundary is not None and boundary not in _BOUNDARIES:
        raise ValueError(f"Unknown boundary option '{boundary}', must be None or one of: {list(_BOUNDARIES)}")
    if signal.size == 0:
        return _nothing(signal.shape), _nothing(signal.shape), _nothing(signal.shape)
    lines = moveaxis(signal, axis, -1)
    plan = _segments(window, nperseg, noverlap, nfft, lines.shape[-1])
    size = plan.window.size
    if boundary is not None:
        lines = extended(lines, size // 2, size // 2, _BOUNDARIES[boundary])
    if padded:
        lines = extended(lines, 0, (size - lines.shape[-1]) % plan.step % size)
    spectra, onesided = _short_time(lines, plan, detrend, plan.gain(scaling, fs) ** -0.5, return_onesided, axis)
    times = plan.times(spectra.shape[-2], fs, size / 2 if boundary is None else 0)
    return plan.frequencies(fs, onesided), times, moveaxis(spectra, -1, axis % signal.ndim)


def istft(
    Zxx: ArrayLike,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    input_onesided: bool = True,
    boundary: bool = True,
    time_axis: int = -1,
    freq_axis: int = -2,
    scaling: str = "spectrum",
) -> tuple[ndarray, ndarray]:
    """The times and the signal whose `stft` is nearest to Zxx. It waits to learn whether the windows leave a gap."""
    given = as_array(Zxx) + 0j
    if given.ndim < 2:
        raise ValueError("Input stft must be at least 2d!")
    spectra = moveaxis(given, (int(time_axis), int(freq_axis)), (-2, -1))
    natural = 2 * (spectra.shape[-1] - 1) if input_onesided else spectra.shape[-1]
    size = natural if nperseg is None else int(nperseg)
    if nfft is None:
        nfft = size if input_onesided and size == natural + 1 else natural
    plan = _segments(window, size, noverlap, nfft, size)
    frames = (fft.irfft if input_onesided else fft.ifft)(spectra, plan.nfft)[..., :size]
    taper = as_array(plan.window.astype(frames.dtype))
    scale = plan.window.sum() if scaling == "spectrum" else plan.gain(_density_or_spectrum(scaling), fs) ** 0.5
    sums = overlap_added(frames * as_array((plan.window * scale).astype(frames.dtype)), plan.step)
    weights = overlap_added(broadcast_to((taper * taper).real, frames.shape[-2:]), plan.step)
    if boundary:
        sums, weights = (each[..., size // 2 : -(size // 2)] for each in (sums, weights))
    if not (weights > 1e-10).all():
        warnings.warn("NOLA condition failed, STFT may not be invertible.", stacklevel=2)
    time_axis, freq_axis = int(time_axis) % given.ndim, int(freq_axis) % given.ndim
    x = moveaxis(sums / where(weights > 1e-10, weights, 1), -1, time_axis - (freq_axis < time_axis))
    return _core.iota(x.shape[0]) / float(fs), x
