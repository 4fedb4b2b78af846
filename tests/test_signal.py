"""scipy.signal against SciPy."""

import numpy as np
import pytest
import scipy.signal

import lazyfuse as lf
from lazyfuse.scipy import signal
from signal_support import assert_like_scipy, assert_refused_like_scipy, cases, noise
from support import assert_same, counting, has_libraries

pytestmark = pytest.mark.skipif(not has_libraries(), reason="needs the vendor libraries")

NAMES = {
    "ba": scipy.signal.butter(3, 0.2),
    "sos": scipy.signal.butter(5, 0.2, output="sos"),
    "fir": scipy.signal.firwin(41, 0.3),
    "MODES": ["full", "same", "valid"],
    "ENDS": "constant wrap edge smooth symmetric reflect antisymmetric antireflect line".split(),
    "system": scipy.signal.dlti(*scipy.signal.butter(2, 0.2)),
}


@cases("""
    signal.lfilter(*ba, noise(3, 50)), signal.lfilter(*ba, noise(50, 3, dtype="i2"), 0)
    signal.lfilter(*ba, noise(2, 0))
    signal.lfilter(*ba, noise(2, 40, 3), 1, noise(1, 3, 3)), signal.lfilter([2, 1], [4, 1, 1, 1], noise(2), zi=noise(3))
    signal.lfilter(fir, 2, noise(2, 90), zi=noise(2, 40)), signal.lfilter(fir, 1, noise(2, 9), zi=noise(2, 40))
    signal.lfilter(fir, ba[1], noise(2, 90), zi=noise(2, 40)), signal.lfilter(3.0, 2, noise(5))
    signal.sosfilt(sos, noise(2, 40, 3), 1, noise(3, 2, 2, 3)), signal.sosfilt(sos, noise(40, dtype="f4"))
    signal.sosfilt(signal.butter(22, 0.4, output="sos"), noise(99), zi=noise(11, 2))
    [signal.filtfilt(*ba, noise(2, 60), padtype=p) for p in ("odd", "even", "constant", None)]
    [signal.sosfiltfilt(sos, noise(60, 2), 0, p, n) for p, n in (("odd", None), ("even", 59), ("constant", 0))]
    signal.filtfilt(*ba, noise(60) > 0)
    signal.filtfilt(fir, 1, noise(200)), signal.sosfiltfilt(sos, noise(60, dtype="i2"))
""")
def test_recursive_filters(source):
    assert_like_scipy(source, **NAMES)


@cases("""
    [signal.convolve(noise(n), noise(m), mode) for n, m in ((30, 4), (4, 30), (1, 1)) for mode in MODES]
    [signal.correlate(noise(9, 8, dtype="c16"), noise(2, 3, dtype="c16"), mode, "direct") for mode in MODES]
    [signal.correlate(noise(n), noise(m), mode, "direct") for n, m in ((4, 30), (5, 30)) for mode in MODES]
    [signal.convolve(noise(30, dtype="i4"), noise(4, dtype="u1"), "same", method) for method in ("direct", "fft")]
    signal.convolve(noise(3000, dtype="i8"), noise(900, dtype="i8")), signal.convolve(noise(3000), noise(900))
    signal.convolve(noise(4, 5, 6, dtype="f4"), noise(2, 2, 2, dtype="f4")), signal.fftconvolve(noise(0), noise(3))
    [signal.fftconvolve(noise(9, 20), noise(4, 5), mode) for mode in MODES]
    [signal.fftconvolve(noise(1, 4, dtype="c8"), noise(3, 20, dtype="f4"), mode, 1) for mode in MODES]
    [signal.oaconvolve(noise(900), noise(12), mode) for mode in MODES], signal.oaconvolve(noise(9), noise(700))
    signal.oaconvolve(noise(700, 6), noise(5, 3), "same"), signal.oaconvolve(noise(2, 700), noise(1, 9), axes=-1)
    [signal.convolve2d(noise(7, 8), noise(2, 3), mode, edge, 2) for mode in MODES for edge in ("fill", "wrap", "symm")]
    [signal.correlate2d(noise(7, 8), noise(2, 3), mode, "symm") for mode in MODES]
    [signal.correlate2d(noise(2, 3), noise(4, 4), mode) for mode in MODES]
""")
def test_convolution(source):
    assert_like_scipy(source, **NAMES)


@cases("""
    [signal.hilbert(noise(2, 16), n) for n in (None, 9, 20, 1)], signal.hilbert(noise(15, 2, dtype="f4"), axis=0)
    signal.hilbert2(noise(7, 9))
    signal.detrend(noise(3, 40)), signal.detrend(noise(40, 3, dtype="i2"), 0, bp=[1, 20])
    signal.detrend(noise(40, dtype="c8")), signal.detrend(noise(3, 40, dtype="f4"), type="constant")
    [signal.resample(noise(n), m) for n, m in ((16, 8), (16, 9), (15, 20), (16, 21), (16, 16), (4, 1))]
    [signal.resample(noise(n, dtype="c16"), m) for n, m in ((16, 8), (15, 9), (16, 20))]
    signal.resample(noise(2, 16, dtype="f4"), 10, xp.arange(16.0), 1, "hann")
    signal.resample(noise(8), 5, domain="freq")
    [signal.upfirdn(fir, noise(2, 50), up, down) for up, down in ((1, 1), (1, 3), (3, 1), (7, 5), (50, 3))]
    [signal.upfirdn(fir[:9], noise(20), 2, 3, mode=mode, cval=2) for mode in ENDS]
    [signal.upfirdn(fir[:9], noise(3), mode=mode) for mode in ENDS]
    signal.resample_poly(noise(50, 2, dtype="f4"), 4, 6), signal.resample_poly(noise(5, dtype="i2"), 1, 2)
    [signal.resample_poly(noise(50), 3, 2, padtype=p) for p in ("mean", "median", "maximum", "line")]
    signal.resample_poly(noise(50), 2, 1, window=noise(8)), signal.resample_poly(noise(5), 2, 2)
    [signal.decimate(noise(2, 101), 3, None, f, -1, z) for f in ("iir", "fir", system) for z in (True, False)]
""")
def test_trends_and_rates(source):
    assert_like_scipy(source, **NAMES)


@cases("""
    signal.welch(noise(2, 600)), signal.welch(noise(300, 2, dtype="f4"), 8.0, "hamming", 33, 5, 41, "linear", axis=0)
    signal.welch(noise(300, dtype="c16"), nperseg=32, scaling="spectrum"), signal.welch(noise(2, 0))
    signal.welch(noise(300, dtype="i2"), window=noise(32), detrend=False, average="median")
    signal.welch(noise(300), nperseg=32, detrend=lambda x: x - 1, return_onesided=False)
    [signal.csd(noise(2, 300), noise(1, 300), nperseg=32, average=a) for a in ("mean", "median")]
    signal.csd(noise(300), noise(250), nperseg=32), signal.coherence(noise(300), noise(300, seed=1), nperseg=32)
    [signal.periodogram(noise(2, 50), 2.0, "hann", n) for n in (None, 31, 64)]
    [signal.spectrogram(noise(2, 300), 4.0, nperseg=32, mode=m) for m in ("psd", "complex", "magnitude")]
    [signal.spectrogram(noise(99, 2, dtype="c16"), 1, "hann", 9, return_onesided=False, axis=0, mode="phase")]
    [signal.stft(noise(2, 100), 3.0, nperseg=17, boundary=b) for b in ("zeros", "even", "odd", "constant", None)]
    signal.stft(noise(100, 2, dtype="f4"), nperseg=16, nfft=20, padded=False, axis=0, scaling="psd")
    [signal.istft(noise(2, 9, 12, dtype="c16"), 2.0, nperseg=n, noverlap=o) for n, o in ((None, None), (17, 12))]
    signal.istft(noise(7, 2, 8, dtype="c8"), 2.0, "hamming", 8, 0, None, False, False, 0, 2, "psd")
""")
def test_spectra(source):
    assert_like_scipy(source, **NAMES)


@cases("""
    [signal.savgol_filter(noise(2, 30), 7, 3, mode=m, cval=2) for m in ("interp", "mirror", "constant", "wrap")]
    [signal.savgol_filter(noise(30, 2), n, 2, d, 0.5, 0) for n, d in ((7, 1), (6, 2), (30, 0), (7, 3))]
    signal.savgol_filter(noise(9, dtype="f4"), 1, 0), signal.order_filter(noise(6, 7), np.eye(3), 1)
    signal.medfilt(noise(30), 5), signal.medfilt2d(noise(6, 7, dtype="u1"), (3, 1)), signal.medfilt(noise(6, 7))
    signal.wiener(noise(9, 8)), signal.wiener(noise(30, dtype="f4"), 4, 0.5)
    [f(9 * noise(30), w) for f in (signal.sawtooth, signal.square) for w in (0, 0.3, 1, 2, noise(30))]
    [signal.chirp(noise(30), 1, 9, 4, m, 20) for m in ("linear", "quadratic", "log", "hyperbolic")]
    signal.chirp(noise(30), 1, 9, 4, "q", vertex_zero=False), signal.sweep_poly(noise(30), np.poly1d([1, 2, 3]), 9)
    signal.gausspulse(noise(30), 2, retquad=True, retenv=True), signal.gausspulse("cutoff")
    signal.unit_impulse(5), signal.unit_impulse((3, 4), "mid", int), signal.unit_impulse((3, 3), 2)
""")
def test_smoothing_and_waveforms(source):
    assert_like_scipy(source)


@cases("""
    signal.find_peaks(noise(3000), (0, 2), 0.1, 7.5, (1, None), 1.5, 41, 0.7)
    signal.find_peaks(noise(3000).cumsum(), prominence=0, width=0), signal.find_peaks(noise(3000), distance=300)
    signal.find_peaks(noise(3000, dtype="i2") // 5, noise(3000), width=0, rel_height=1, plateau_size=(1, 2))
    signal.find_peaks(xp.where(noise(3000) > 2, np.nan, noise(3000)), prominence=0, width=0)
    [signal.find_peaks(xp.arange(n), 0, 0, 2, 0, 0) for n in (0, 1, 5)]
    signal.peak_widths(xp.asarray([0, 3, 1, 2, 0]), [1, 3], 1, signal.peak_prominences([0, 3, 1, 2, 0], [1, 3], 3))
    signal.argrelextrema(noise(90, dtype="i2"), xp.greater_equal, order=2)
    signal.argrelmax(noise(3000), order=3), signal.argrelmin(noise(40, 50), -1, 2, "wrap")
""")
def test_peaks(source):
    assert_like_scipy(source, most_bytes=400)


@pytest.mark.filterwarnings("ignore::lazyfuse.HostFallbackWarning")
def test_a_long_run_of_falling_peaks_is_finished_on_the_host():
    x = np.sin(np.arange(2000.0) * np.pi / 2) * np.linspace(2, 1, 2000)
    with counting() as counts:
        peaks, _ = signal.find_peaks(lf.asarray(x), distance=6)
    assert counts.host_fallbacks == 1
    assert_same(peaks, scipy.signal.find_peaks(x, distance=6)[0])


@cases("""
    signal.medfilt(noise(9), 4)
    signal.savgol_filter(noise(4), 5, 2)
    signal.find_peaks(noise(9), distance=0)
    signal.peak_prominences(noise(9), [9])
    signal.peak_widths(noise(9), [1.5])
    signal.chirp(noise(9), 0, 1, 2, "log")
    signal.lfilter([], [1, 2], noise(5))
    signal.lfilter([1.0], [0, 2], noise(5))
    signal.lfilter([1.0], [1, 2], noise(2, 5), zi=noise(3, 1))
    signal.lfilter([1], [1], noise(5, dtype="i4"))
    signal.lfilter([1], [1, 1], noise(5, dtype="i4"))
    signal.sosfilt(np.ones((2, 5)), noise(5))
    signal.sosfilt(np.full((1, 6), 2.0), noise(5))
    signal.sosfilt(np.ones((1, 6)), noise(5), zi=noise(2))
    signal.filtfilt([1.0], [1, 0.5], noise(6))
    signal.filtfilt([1.0], [1, 0.5], noise(60), padtype="wrap")
    signal.convolve(noise(3), noise(3, 3))
    signal.convolve(noise(3, 4), noise(4, 3), "valid")
    signal.convolve(noise(3), noise(3), method="quick")
    signal.fftconvolve(noise(3, 4), noise(2, 4), axes=1)
    signal.convolve2d(noise(3, 3), noise(2, 2), boundary="edge")
    signal.hilbert(noise(4, dtype="c8"))
    signal.detrend(noise(4), bp=5)
    signal.upfirdn([1.0], noise(4), 0)
    signal.resample_poly(noise(4), 1, 2, padtype="mean", cval=1)
    signal.welch(noise(64), nperseg=8, noverlap=8)
    signal.welch(noise(64), nperseg=8, scaling="power")
    signal.stft(noise(64), nperseg=8, nfft=4)
    signal.welch(noise(64), -1.0, nperseg=8)
    signal.periodogram(noise(64), 0)
    signal.csd(noise(64), noise(64), -1.0, nperseg=8, scaling="spectrum")
""")
def test_refusals(source):
    assert_refused_like_scipy(source)


def test_a_density_needs_a_positive_sampling_rate():
    with pytest.raises(ValueError, match="must be positive"):
        lf.scipy.signal.spectrogram(lf.ones(64), -1.0, nperseg=8)


def test_the_method_depends_on_the_size_and_on_what_a_transform_keeps_exact():
    def method(length, value):
        return signal.choose_conv_method(lf.full(length, value), lf.full(length, value))

    assert [method(100, 1.0), method(5000, 1.0), method(5000, 1), method(5000, 2**25)] == [
        "direct",
        "fft",
        "fft",
        "direct",
    ]


@pytest.mark.skipif(not has_libraries(), reason="needs the vendor libraries")
def test_a_transform_keeps_the_precision_of_the_wider_operand():
    x, kernel = noise(50), noise(9, dtype="f4")
    assert_same(signal.fftconvolve(x, kernel), np.convolve(x, kernel), atol=1e-13)


def test_warnings():
    with pytest.warns(UserWarning, match="nperseg"):
        signal.welch(lf.ones(9))
    with pytest.warns(UserWarning, match="NOLA"):
        signal.istft(lf.ones((5, 3)), noverlap=0)


def test_design_takes_device_arrays_and_is_no_fallback():
    with counting() as counts:
        sos = signal.butter(3, lf.asarray([0.1, 0.3]), "bandpass", output="sos")
        window = signal.windows.general_cosine(8, lf.asarray([0.5, 0.5]))
    assert counts.host_fallbacks == 0
    np.testing.assert_array_equal(sos, scipy.signal.butter(3, [0.1, 0.3], "bandpass", output="sos"))
    np.testing.assert_array_equal(window, scipy.signal.windows.hann(8))


@pytest.mark.filterwarnings("ignore::lazyfuse.HostFallbackWarning")
def test_what_has_no_device_form_is_counted():
    x, comb = noise(200), np.r_[1, np.zeros(40), 0.5]
    with counting() as counts:
        results = signal.lfilter([1], comb, lf.asarray(x)), signal.filtfilt(*NAMES["ba"], lf.asarray(x), method="gust")
    assert counts.host_fallbacks == 2
    assert_same(results, (scipy.signal.lfilter([1], comb, x), scipy.signal.filtfilt(*NAMES["ba"], x, method="gust")))
