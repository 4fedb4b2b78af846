"""scipy.fft and scipy.fftpack against SciPy."""

import numpy as np
import pytest
import scipy.fft

import lazyfuse as lf
from lazyfuse.scipy import fft
from signal_support import assert_like_scipy, assert_refused_like_scipy, cases, noise
from support import assert_same, has_libraries

pytestmark = pytest.mark.skipif(not has_libraries(), reason="needs the vendor libraries")

NORMS = [None, "ortho", "forward"]


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
def test_fourier(name):
    dtype = "f8" if name in ("rfft", "ihfft") else "c16"
    x = f"noise(3, 4, 6, dtype='{dtype}')"
    calls = f"fft.{name}({x}, 5, 1, norm), fft.{name}2({x}, norm=norm), fft.{name}n({x}, (-1, 7), (2, 0), norm)"
    assert_like_scipy(f"[({calls}) for norm in NORMS]", NORMS=NORMS)


@pytest.mark.parametrize("kind", [1, 2, 3, 4])
@pytest.mark.parametrize("name", ["dct", "dst"])
def test_cosines_and_sines(name, kind):
    options = [(8, None, None), (7, "ortho", None), (10, "forward", True), (2, "ortho", False)]
    call = f"f(noise(2, 8), {kind}, n, norm=norm, orthogonalize=o)"
    assert_like_scipy(f"[{call} for f in (fft.{name}, fft.i{name}) for n, norm, o in options]", options=options)


@cases("""
    [fft.fft(noise(6, dtype=d)) for d in ("i2", "f2", "f4")], fft.fftn(noise(3, 4), s=5), fft.next_fast_len(13)
    fft.dctn(noise(4, 5, dtype="f4"), norm="ortho"), fft.idstn(noise(4, 5), 3, 6, 0), fft.dct(noise(5, dtype="c16"))
    [f(noise(1), kind) for f in (fft.dct, fft.dst) for kind in (2, 3, 4)], fft.dst(noise(1), 1)
    [f(noise(2, n), 0.1, 0.5, 0.2, bias) for f in (fft.fht, fft.ifht) for n, bias in ((8, 0), (9, 0.3))]
    [f(noise(2, 6), n) for f in (fftpack.rfft, fftpack.irfft) for n in (None, 5, 9, 1)], fftpack.rfftfreq(5, 0.5)
    [f(noise(4, 6), (3, 8)) for f in (fftpack.fft2, fftpack.ifft2, fftpack.fftn, fftpack.ifftn)]
    fftpack.fft(noise(4, 6), 5, 0), fftpack.ifft(noise(6))
    [f(noise(3, 1, dtype="c16")) for f in (fft.irfftn, fft.irfft2, fft.hfftn, fft.hfft2)]
    [f(noise(2, 8), norm=n) for f in (fftpack.dct, fftpack.idct, fftpack.dst, fftpack.idst) for n in (None, "ortho")]
    [f(noise(8), 4) for f in (fftpack.dctn, fftpack.idctn, fftpack.dstn, fftpack.idstn)]
""")
def test_other_forms(source):
    assert_like_scipy(source)


@cases("""
    fft.fft(noise(4), 0)
    fft.fft(noise(4), norm="unit")
    fft.fft(noise(4), workers=0)
    fft.fft(noise(4), plan=1)
    fft.rfft(noise(4, dtype="c8"))
    fft.fftn(noise(4, 4), axes=(0, 0))
    fft.fftn(noise(4, 4), (1, 2, 3))
    fft.rfftn(noise(4, 4), axes=())
    fft.dct(noise(4), 5)
    fft.dct(noise(4), n=-1)
    fftpack.irfft(noise(4, dtype="c8"))
""")
def test_refusals(source):
    assert_refused_like_scipy(source)


def test_as_a_backend():
    x = noise(12)
    want = scipy.fft.dct(x), scipy.fft.fft(x)
    with scipy.fft.set_backend(fft):
        assert_same((scipy.fft.dct(lf.asarray(x)), scipy.fft.fft(lf.asarray(x))), want, atol=1e-13)
        assert type(scipy.fft.fft(x)) is np.ndarray
    with scipy.fft.set_backend(fft, coerce=True):
        assert_same(scipy.fft.fft(x), want[1], atol=1e-13)
