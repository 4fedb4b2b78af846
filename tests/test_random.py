"""Random numbers: the generator's bits, what a seed fixes, states, laziness, and NumPy's streams on request."""

import copy
import ctypes
import hashlib
import pickle
import subprocess
import sys

import numpy as np
import pytest

import lazyfuse as lf
from lazyfuse import _toolkit
from support import assert_same, counting, run_python

WORD = 2**32 - 1

# Counter, key and result, from the known-answer tests published with Philox.
VECTORS = [
    ((0, 0, 0, 0), (0, 0), (0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8)),
    ((WORD,) * 4, (WORD,) * 2, (0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD)),
    (
        (0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344),
        (0xA4093822, 0x299F31D0),
        (0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1),
    ),
]


def philox(counter, key):
    (a, b, c, d), (low, high) = counter, key
    for _ in range(10):
        p, q = a * 0xD2511F53, c * 0xCD9E8D57
        a, b, c, d = q >> 32 ^ b ^ low, q & WORD, p >> 32 ^ d ^ high, p & WORD
        low, high = (low + 0x9E3779B9) & WORD, (high + 0xBB67AE85) & WORD
    return a, b, c, d


def joined(words):
    return words[0] | words[1] << 32


def next_blocks(rng, count):
    """The low and high halves of the blocks that the generator will use next."""
    key, first = rng.bit_generator.state["state"].values()
    counters = [(first + k) % 2**64 for k in range(count)]
    blocks = [philox((n & WORD, n >> 32, 0, 0), (key & WORD, key >> 32)) for n in counters]
    return [joined(block) for block in blocks], [joined(block[2:]) for block in blocks]


def next_halves(rng, count):
    """The same for the draws that take half a block."""
    key, first = rng.bit_generator.state["state"].values()
    counters = [(first + k) % 2**64 for k in range(count)]
    return [joined(philox((n >> 1 & WORD, n >> 33, 0, 1), (key & WORD, key >> 32))[2 * (n % 2) :]) for n in counters]


@pytest.fixture
def streams():
    before = lf.random.set_streams("philox")
    yield lf.random.set_streams
    lf.random.set_streams(before)


def test_published_vectors():
    assert all(philox(counter, key) == result for counter, key, result in VECTORS)
    rows = [(joined(key), joined(counter), joined(counter[2:]), joined(result)) for counter, key, result in VECTORS]
    *operands, want = np.array(rows, np.uint64).T
    assert_same(lf._core.internal_ufuncs["random_bits"](*operands), want)


@pytest.mark.parametrize("start", [0, 7, 2**32 - 40, 2**33 - 41, 2**64 - 40, 2**64 - 41])
def test_numbers_are_the_documented_functions_of_the_blocks(start):
    rng = lf.random.default_rng(1)
    rng.bit_generator.advance(start)
    (low, high), halves = next_blocks(rng, 99), next_halves(rng, 99)
    again = [copy.deepcopy(rng) for _ in range(6)]
    assert_same(rng.bit_generator.random_raw(99), np.array(low, np.uint64))
    assert_same(again[0].random(99), [(bits >> 11) / 2**53 for bits in halves])
    assert_same(again[1].random(99, np.float32), np.float32([(bits >> 40) / 2**24 for bits in halves]))
    span = 3 * 2**62 + 12345
    want = [((x << 64 | y) * span >> 128) - 2**63 for x, y in zip(low, high, strict=True)]
    assert_same(again[2].integers(-(2**63), span - 2**63, 99), want)
    u, v, w = (np.array([((bits >> 12) + 0.5) / 2**52 for bits in half]) for half in (low, high, halves))
    assert_same(again[3].standard_exponential(99), -np.log(w), rtol=1e-15)
    assert_same(again[4].standard_normal(99), np.sqrt(-2 * np.log(u)) * np.sin(np.pi * (v - 0.5)), rtol=2e-15)
    assert again[5].bytes(21) == np.array(low, np.uint64).tobytes()[:21]


def test_a_seed_gives_the_same_bits_on_every_device():
    rng, n = lf.random.default_rng(2024), 5000
    draws = [
        *(draw(n, dtype) for draw in (rng.random, rng.standard_normal, rng.standard_exponential) for dtype in "fd"),
        rng.integers(-5, 10**15, n),
        rng.standard_gamma(np.linspace(0.01, 9, n)),
        rng.poisson(np.linspace(0, 50, n)),
        rng.binomial(100, np.linspace(0, 1, n)),
        rng.hypergeometric(70, 90, np.arange(n) % 160),
        rng.permutation(n),
    ]
    lf.eval(*draws)
    assert hashlib.sha256(b"".join(draw.tobytes() for draw in draws)).hexdigest()[:16] == "8a67d8f07ace64f2"


def test_numbers_do_not_depend_on_fusion_or_on_how_a_draw_is_cut():
    def draw():
        return lf.random.default_rng(3).normal(size=(30, 41))

    whole = draw().get()
    assert_same(draw().T[::2, 5:] + 0, whole.T[::2, 5:])
    assert_same(draw().max(axis=0), whole.max(axis=0))
    rng = lf.random.default_rng(3)
    assert [float(rng.normal()), *rng.normal(size=40).tolist(), *rng.normal(size=41).tolist()] == [*whole[:2].flat]
    rng, uniform = lf.random.default_rng(3), lf.random.default_rng(3).random(128).tolist()
    assert [*rng.random(33).tolist(), *rng.random(64).tolist(), float(rng.random())] == uniform[:98]
    before = lf.set_fusion("off")
    try:
        assert_same(draw(), whole)
    finally:
        lf.set_fusion(before)


@pytest.mark.parametrize("start", [0, 1])
def test_a_long_draw_is_its_pieces(start):
    """Long enough that a GPU's threads take several neighbours each."""
    whole, piece, n = lf.random.default_rng(3), lf.random.default_rng(3), 2**19
    whole.bit_generator.advance(start)
    piece.bit_generator.advance(start + n - 99)
    want = np.float32([(bits >> 40) / 2**24 for bits in next_halves(piece, 99)])
    np.testing.assert_array_equal(whole.random(n, np.float32).get()[-99:], want)


def test_a_jump_gives_a_copy_far_along_the_stream():
    bits = lf.random.default_rng(3).bit_generator
    counters = [
        each.state["state"]["counter"] for each in (bits.jumped(), bits.jumped(2), bits.jumped().jumped(), bits)
    ]
    assert counters == [0x9E3779B97F4A7C15, 0x3C6EF372FE94F82A, 0x3C6EF372FE94F82A, 0]
    assert bits.jumped().state["state"]["key"] == bits.state["state"]["key"]


def test_monte_carlo_stores_no_samples():
    rng, n = lf.random.default_rng(4), 2**19
    lf.synchronize()
    with counting() as counts:
        x, y = rng.random(n), rng.uniform(-1, 1, n)
        estimate = 4 * float((x * x + y * y < 1).mean())
    assert abs(estimate - np.pi) < 0.01
    assert counts.kernels_launched <= 2 and counts.bytes_in_use < 4096 and counts.peak_bytes < n
    with counting() as counts:  # but a draw that is needed again is kept
        assert 0.49 < float(x.mean()) < 0.51
    assert counts.bytes_in_use >= 8 * n


def test_a_loop_of_draws_compiles_once():
    def step(seed):
        return float(lf.random.default_rng(seed).normal(seed, 2 + seed, 1000).sum())

    step(1)
    with counting() as counts:
        assert len({step(seed) for seed in range(2, 12)}) == 10
    assert counts.kernels_compiled == counts.disk_cache_hits == 0


def test_fuse_replays_with_fresh_numbers(streams):
    rng, twin = lf.random.default_rng(6), lf.random.default_rng(6)
    own, shared = lf.fuse(lambda: rng.normal(size=5)), lf.fuse(lambda: lf.random.rand(5))
    for _ in range(3):
        with counting() as counts:
            drawn = own()
        assert_same(drawn, twin.normal(size=5).get())
    assert counts.ops_recorded <= 1
    for _ in range(2):
        lf.random.set_random_state(lf.random.RandomState(1))
        assert_same(lf.stack([shared(), shared()]), lf.random.RandomState(1).rand(2, 5).get())
    streams("numpy")
    lf.random.seed(1)
    assert_same(lf.stack([shared(), shared()]), np.random.RandomState(1).rand(2, 5))


def first_bits(rng):
    return tuple(rng.bit_generator.random_raw(4).tolist())


def test_seeds_and_children():
    rng = lf.random.default_rng(7)
    same = [lf.random.SeedSequence(7), [7], np.uint8(7), lf.asarray([7]), lf.random.Philox4x32(7)]
    assert {first_bits(lf.random.default_rng(seed)) for seed in [7, *same]} == {first_bits(copy.deepcopy(rng))}
    others = [lf.random.default_rng(seed) for seed in (None, None, 8, [7, 1], 2**100)]
    family = [rng, *rng.spawn(3), *rng.spawn(2), *others]
    assert len({first_bits(member) for member in family}) == len(family)
    assert first_bits(lf.random.default_rng(7).spawn(2)[1]) == first_bits(
        lf.random.default_rng(lf.random.SeedSequence(7).spawn(2)[1])
    )
    assert lf.random.default_rng(rng) is rng
    for seed, error in [(-1, ValueError), (1.5, TypeError)]:
        with pytest.raises(error):
            lf.random.default_rng(seed)


@pytest.mark.parametrize("make", [lf.random.default_rng, lf.random.RandomState])
def test_pickles_go_on_where_they_stopped(make):
    rng = make(5)
    rng.random(3)
    twin = pickle.loads(pickle.dumps(rng))
    assert type(twin) is type(rng)
    assert twin.random(4).tolist() == rng.random(4).tolist() != make(5).random(4).tolist()


def test_a_bad_state_changes_nothing():
    bits = lf.random.Philox4x32(1)
    good = bits.state
    for change in [{"version": 2}, {"bit_generator": "PCG64"}, {"state": {"key": 1, "counter": -1}}, {"state": {}}]:
        with pytest.raises(ValueError):
            bits.state = good | change
    assert bits.state == good


def test_module_functions_share_one_source_that_is_seeded_in_place(streams):
    source = lf.random.get_random_state()._bit_generator._source
    lf.random.seed(9)
    first, state = lf.random.rand(2, 3), lf.random.get_state()
    second = lf.random.randn(4, dtype="f")
    assert source is lf.random.get_random_state()._bit_generator._source and source.next == 10
    lf.random.set_state(state)
    assert_same(lf.random.standard_normal(4, "f"), second.get())
    assert_same(first, lf.random.RandomState(9).random_sample((2, 3)).get())


def test_every_name_of_numpy_is_here():
    def public(thing):
        return {name for name in dir(thing) if not name.startswith("_")}

    assert public(np.random.Generator) <= public(lf.random.Generator)
    assert public(np.random.RandomState) <= public(lf.random.RandomState)
    assert set(np.random.__all__) - {"get_bit_generator", "set_bit_generator"} <= set(lf.random.__all__)


def program(xp):
    xp.random.seed(1)
    rng, old = xp.random.default_rng(2), xp.random.RandomState(3)
    x, items, out = xp.arange(9), list("abcde"), xp.zeros(3)
    rng.shuffle(x)
    xp.random.shuffle(items)
    rng.random(out=out)
    rng, old = pickle.loads(pickle.dumps((rng, old)))
    assert isinstance(rng, xp.random.Generator) and isinstance(old, xp.random.RandomState)
    arrays = x, out, xp.random.randn(3), rng.choice(x, 4), old.permutation(5), rng.spawn(1)[0].poisson(x)
    return arrays, [items, rng.random(), xp.random.randint(100)]


@pytest.mark.parametrize("choice", ["numpy", "seeded"])
def test_numpy_streams(streams, choice):
    streams(choice)
    with counting() as counts:
        arrays, others = program(lf)
    assert_same(arrays, program(np)[0])
    assert others == program(np)[1] and counts.host_fallbacks == 0
    assert lf.random.rand(2, dtype="f").dtype == np.float32
    assert isinstance(lf.random.default_rng().bit_generator, lf.random.Philox4x32) == (choice == "seeded")


def test_a_bit_generator_of_numpy_is_a_counted_fallback(streams):
    with counting() as counts, pytest.warns(lf.HostFallbackWarning):
        drawn = lf.random.Generator(lf.random.MT19937(1)).gumbel(size=3)
    assert_same(drawn, np.random.Generator(np.random.MT19937(1)).gumbel(size=3))
    assert counts.host_fallbacks == 1


def test_the_environment_chooses_streams():
    source = "import lazyfuse as lf; print(lf.random.default_rng(0).random(2).tolist())"
    assert run_python(source, LAZYFUSE_RANDOM="numpy").stdout == f"{np.random.default_rng(0).random(2).tolist()}\n"
    assert "LAZYFUSE_RANDOM must be" in run_python(source, LAZYFUSE_RANDOM="other").stderr


def test_a_seeded_script_prints_under_run_what_it_printed_before(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys\n"
        "import numpy as np\n"
        "from numpy.random import default_rng\n"
        "from scipy.stats import ortho_group\n"
        "np.random.seed(0)\n"
        "rng = default_rng(1)\n"
        "print(np.random.rand(3), rng.integers(9, size=4), ortho_group.rvs(2, random_state=rng), rng.random())\n"
        "print(type(rng.random(2)).__module__, default_rng(), file=sys.stderr)\n"
    )
    plain, lazy = (
        subprocess.run([sys.executable, *words, script], capture_output=True, text=True, timeout=240)
        for words in ([], ["-m", "lazyfuse", "run"])
    )
    assert lazy.stdout == plain.stdout != "", lazy.stderr
    assert "lazyfuse Generator(Philox4x32)" in lazy.stderr


VENDOR_TYPES = {"XORWOW": 101, "MRG32k3a": 121, "Philox4x3210": 161}


def curand_on_host(name, seed, count):
    curand, generator, words = ctypes.CDLL(_toolkit.find("curand")), ctypes.c_void_p(), np.zeros(count, np.uint64)
    assert not curand.curandCreateGeneratorHost(ctypes.byref(generator), VENDOR_TYPES[name])
    assert not curand.curandSetGeneratorOrdering(generator, 103)
    assert not curand.curandSetPseudoRandomGeneratorSeed(generator, ctypes.c_uint64(seed))
    assert not curand.curandGenerate(generator, ctypes.c_void_p(words.ctypes.data), ctypes.c_size_t(2 * count))
    curand.curandDestroyGenerator(generator)
    return words


@pytest.mark.gpu
@pytest.mark.parametrize("name", VENDOR_TYPES)
def test_curand(name):
    bits = getattr(lf.random, name)(11)
    want = curand_on_host(name, bits.state["state"]["key"], 30_000)
    with counting() as counts:
        assert_same(bits.random_raw(7), want[:7])
    assert counts.library_calls == 1
    twin, rng = pickle.loads(pickle.dumps(bits)), lf.random.Generator(bits)
    assert_same(rng.random(29_993), (want[7:] >> 11) * 2.0**-53)
    assert int(twin.random_raw()) == want[7]
    normal, gamma = rng.standard_normal(100_001), rng.gamma(3.0, size=100_001)
    assert abs(normal.mean()) < 0.02 and abs(normal.std() - 1) < 0.02 and abs(gamma.mean() - 3) < 0.03
    assert rng.random(0).shape == (0,)


@pytest.mark.parametrize("name", VENDOR_TYPES)
def test_curand_says_that_it_needs_a_gpu(name):
    if lf._core.device_info()["target"] != "cpu":
        pytest.skip("this device is a GPU")
    with pytest.raises(lf.DeviceError, match="needs a GPU"):
        getattr(lf.random, name)(0)
