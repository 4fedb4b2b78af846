"""lazyfuse arrays as Dask's chunks, on the schedulers that run in this process."""

import shutil
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("dask.array")

import dask
import dask.array as da
from dask.callbacks import Callback
from dask.sizeof import sizeof
from dask.tokenize import tokenize

import dask_cases
import lazyfuse as lf
import lazyfuse.dask
from processes import python
from support import assert_same, counting, has_libraries

TESTS = Path(__file__).parent
HOST = np.random.default_rng(0).normal(size=(40, 1000))


@pytest.fixture(autouse=True)
def on_this_thread():
    with dask.config.set(scheduler="sync"):
        yield


def backend(name="lazyfuse"):
    return dask.config.set({"array.backend": name})


def chunked():
    return da.from_array(lf.asarray(HOST), (10, 1000))


def both_ways(expression):
    """Pairs of results, from lazyfuse's chunks and from NumPy's."""
    made = [eval(expression, dask_cases.names(own)) for own in (lf.asarray, np.asarray)]
    return zip(*(dask.compute(*each if isinstance(each, tuple) else [each]) for each in made), strict=True)


@pytest.mark.parametrize("expression", dask_cases.ON_THE_DEVICE + dask_cases.WITH_LIBRARIES * has_libraries())
def test_operations_stay_on_the_device(expression):
    with counting() as counts:
        for got, want in both_ways(expression):
            assert_same(got, want, rtol=1e-12, atol=1e-13)
    assert counts.host_fallbacks == 0


@pytest.mark.filterwarnings("ignore::lazyfuse.HostFallbackWarning")
@pytest.mark.skipif(not has_libraries(), reason="needs the linear algebra libraries")
@pytest.mark.parametrize("expression", dask_cases.PARTLY_ON_THE_HOST)
def test_operations_that_dask_takes_to_the_host(expression):
    for got, want in both_ways(expression):
        assert_same(lf.asarray(got), want, rtol=1e-12, atol=1e-13)


# Creation


@pytest.mark.parametrize(
    "make",
    [
        lambda: da.ones((5, 7), chunks=3),
        lambda: da.zeros(7, dtype="i2", chunks=3),
        lambda: da.ones(()),
        lambda: da.full((5, 7), 2.5, chunks=3),
        lambda: da.arange(3, 40, 4, chunks=3),
        lambda: da.arange(0, 2, 0.25, chunks=3),
        lambda: da.arange(0),
        lambda: da.arange(2.0**53, 2.0**53 + 8, 1.0),
    ],
)
def test_creation_follows_the_backend(make):
    with backend():
        ours = make()
    theirs = make()
    assert isinstance(ours._meta, lf.ndarray) or ours.ndim == 0  # Dask makes any scalar's model with NumPy
    assert not set(ours.dask) & set(theirs.dask)
    got, want = dask.compute(ours, theirs)
    assert not isinstance(want, lf.ndarray)
    assert_same(got, want)


def test_a_model_overrides_the_backend():
    with backend():
        assert type(da.ones_like(da.from_array(HOST)).compute()) is np.ndarray
        assert_same(da.zeros_like(chunked()).compute(), np.zeros_like(HOST))


def test_empty_follows_the_backend():
    with backend():
        made = da.empty((5, 7), dtype="f4", chunks=3).compute()
    assert (type(made), made.shape, made.dtype) == (lf.ndarray, (5, 7), "f4")


@pytest.mark.parametrize("generator", [da.random.default_rng, da.random.RandomState])
def test_random_chunks_are_independent_and_repeatable(generator):
    with backend():
        first, again, other = (generator(seed).normal(3, 2, size=(4, 10_000), chunks=(1, -1)) for seed in (1, 1, 2))
    assert isinstance(first._meta, lf.ndarray)
    values = first.compute().get()
    assert_same(again.compute(), values)
    assert np.abs(np.corrcoef(values, other.compute().get()) - np.eye(8)).max() < 0.05
    assert abs(values.mean() - 3) < 0.05 and abs(values.std() - 2) < 0.05


def test_moving_between_backends():
    ours = da.from_array(HOST, (10, 1000)).to_backend("lazyfuse")
    assert ours.to_backend("lazyfuse") is ours
    assert_same(ours.compute(), HOST)
    back = ours.to_backend("numpy")
    assert type(back._meta) is type(back.compute()) is np.ndarray
    np.testing.assert_array_equal(back.compute(), HOST)
    with pytest.raises(TypeError, match="masked"):
        da.ma.masked_less(da.from_array(HOST), 0).to_backend("lazyfuse")
    with pytest.raises(TypeError):
        da.from_array(np.array(["text"])).to_backend("lazyfuse")
    with pytest.raises(lf.UnsupportedDTypeError, match="no arrays of StringDType"):
        da.from_array(np.array(["text"], "T"), 1).to_backend("lazyfuse")


def test_storing_into_a_host_array():
    target = np.zeros_like(HOST)
    da.store(chunked() * 2, target)
    np.testing.assert_array_equal(target, HOST * 2)


# Tokens and sizes


def test_tokens_follow_the_contents():
    a = lf.asarray(HOST)
    assert tokenize(a * 2, ensure_deterministic=True) == tokenize(lf.asarray(HOST * 2))
    different = [a, HOST, a.T, a[1:], a.view("i8"), a.reshape(-1), a[0, 0], a[0, 0, ...], a[:0], HOST[:0], a[:0].T]
    assert len({tokenize(each) for each in different}) == len(different)
    before = tokenize(a)
    a[3, 3] += 1
    assert tokenize(a) != before


def test_a_dask_array_keeps_the_values_that_it_was_made_from():
    a = lf.asarray(HOST)
    made = da.from_array(a, (10, 1000))
    a += 1
    assert_same(made.compute(), HOST)


def test_building_a_graph_runs_nothing():
    x = da.from_array(lf.asarray(HOST), (10, 1000), name=False)
    with counting() as counts:
        da.exp(x - x.mean(0)).std(1) @ x
    assert counts.bytes_to_host < 100 and counts.library_calls == 0


def test_sizes():
    a = lf.asarray(HOST)
    with counting() as counts:
        sizes = [sizeof(each) for each in (a, a[::2], a[:0], a[0, 0], lf.broadcast_to(a[0], (500, 1000)))]
    assert sizes == [HOST.nbytes, HOST.nbytes // 2, 0, 8, 8000]
    assert counts.bytes_to_host == 0


def test_measuring_evaluates_and_keeps_a_fault_for_the_read():
    a = lf.asarray(np.arange(4.0))
    a[lf.asarray([1, 9]) + 0] = 0
    assert sizeof(a) == 32 and not lf._core.is_pending(a)
    with pytest.raises(IndexError):
        a.get()


# Fusion, and the tasks that own the work


def chain(x):
    return np.sqrt(x * x + 1) * 2 - abs(x)


def test_a_chunks_chain_is_one_kernel():
    x = chunked().persist()
    with counting() as counts:
        y = chain(x).persist()
    assert counts.kernels_launched == x.npartitions
    assert_same(y.compute(), chain(HOST))


def test_a_chain_fuses_with_its_reduction_and_stores_nothing():
    x = chunked().persist()
    with counting() as counts:
        total = chain(x).sum(1).persist()
    assert x.npartitions <= counts.kernels_launched <= 2 * x.npartitions
    assert counts.bytes_in_use < HOST.nbytes / 10 and counts.bytes_to_host == 0
    assert_same(total.compute(), chain(HOST).sum(1), rtol=1e-13)
    with counting() as plain:
        x.sum().persist()
    with counting() as counts:
        chain(x).sum().persist()
    assert counts.kernels_launched == plain.kernels_launched


def tasks_left_pending(array, **options):
    left = []

    def look(key, result, *_):
        parts = result.values() if isinstance(result, dict) else [result]
        left.extend(key for part in parts if isinstance(part, lf.ndarray) and lf._core.is_pending(part))

    with Callback(posttask=look):
        array.persist(**options)
    return left


@pytest.mark.parametrize(
    "settings", [{}, {"scheduler": "threads"}, {"optimization.fuse.active": False}, {"array_optimize": None}]
)
def test_no_task_leaves_its_work_pending(settings):
    with backend():
        x = chunked() + da.random.default_rng(0).random(HOST.shape, chunks=(10, 1000))
    program = (x - x.mean(0)) / x.std(0)
    with dask.config.set(settings):
        assert tasks_left_pending(program) == []
        assert tasks_left_pending(program, optimize_graph=False) != []


def test_a_fault_is_raised_by_its_own_task():
    table = lf.asarray(np.arange(10.0))
    positions = da.from_array(lf.asarray([0, 1, 2, 30]), 2)
    with pytest.raises(IndexError):
        (positions + 0).map_blocks(lambda chunk: table[chunk], dtype=float).persist()


def test_graphs_of_numpy_chunks_are_left_alone():
    x = chain(da.from_array(HOST, (10, 1000))).sum()
    assert dict(x.__dask_optimize__(x.dask, x.__dask_keys__())) == dict(da.optimize(x.dask, x.__dask_keys__()))


def test_the_settings_can_still_be_sent_to_workers():
    assert dask.config.deserialize(dask.config.serialize(dask.config.global_config)).keys() == dask.config.config.keys()


def test_arrays_that_are_computed_together_share_their_work():
    calls = []
    x = chunked().map_blocks(lambda chunk: calls.append(1) or chunk, meta=lf.empty((0, 0)))
    assert_same(dask.compute(x + 1, x * 2), (HOST + 1, HOST * 2))
    assert len(calls) == x.npartitions


def test_annotations_survive():
    with dask.annotate(retries=3):
        x = chunked() + 1
    with dask.config.set({"optimization.fuse.active": False}):
        graph = x.__dask_optimize__(x.dask, x.__dask_keys__())
    assert [layer.annotations for layer in graph.layers.values() if (x.name, 0, 0) in layer] == [{"retries": 3}]


@pytest.mark.filterwarnings("ignore::lazyfuse.HostFallbackWarning")  # Dask's look at the type of a chunk
@pytest.mark.parametrize("name", ["csr_matrix", "csc_array"])
def test_sparse_chunks(name):
    dense = np.triu(np.arange(48.0).reshape(8, 6))
    x = da.from_array(lf.asarray(dense), chunks=(4, 3)).map_blocks(getattr(lf.scipy.sparse, name))
    got = dask.compute(2 * x.T, x[[5, 1, 2]], x.rechunk((3, 6)), da.concatenate([x, x]))
    assert_same(tuple(each.toarray() for each in got), (2 * dense.T, dense[[5, 1, 2]], dense, np.vstack([dense] * 2)))
    assert sizeof(got[0]) > got[0].data.nbytes


def test_many_threads():
    x = da.from_array(lf.asarray(HOST), (2, 1000))
    got = (chain(x) - x.mean(0)).compute(scheduler="threads", num_workers=8)
    assert_same(got, chain(HOST) - HOST.mean(0), rtol=1e-13)


def test_xarray_over_chunks():
    xarray = pytest.importorskip("xarray")
    table = xarray.DataArray(chunked(), dims=("row", "column"))
    anomaly = table - table.mean("row", skipna=False)
    assert tasks_left_pending(anomaly) == []
    assert_same(anomaly.compute().data, HOST - HOST.mean(0), rtol=1e-13, atol=1e-15)


# Registration


def test_naming_an_array_registers_everything():
    result = python(
        "-c",
        "import dask, dask.array as da, lazyfuse as lf\n"
        "x = da.from_array(lf.arange(6), 2) + lf.arange(6)\n"
        "with dask.config.set({'array.backend': 'lazyfuse'}): print(type(x), type(da.ones(3).compute()))",
    )
    assert result.stdout.split() == ["<class", "'dask.array.core.Array'>", "<class", "'lazyfuse.ndarray'>"], (
        result.stderr
    )


@pytest.mark.parametrize("first_use", ["creation", "sizes"])
def test_the_entry_points(first_use, tmp_path):
    """As pyproject.toml declares them. .ci/check_packages runs the same program against the installed wheel."""
    groups = tomllib.loads((TESTS.parent / "pyproject.toml").read_text())["project"]["entry-points"]
    (metadata := tmp_path / "lazyfuse-0.dist-info").mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: lazyfuse\nVersion: 0\n")
    sections = [f"[{group}]\nlazyfuse = {points['lazyfuse']}\n" for group, points in groups.items()]
    (metadata / "entry_points.txt").write_text("".join(sections))
    result = python(shutil.copy(TESTS / "dask_entry_points.py", tmp_path), first_use)
    assert result.returncode == 0, result.stderr


def test_a_missing_dask_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "dask", None)
    monkeypatch.delitem(sys.modules, "lazyfuse.dask")
    with pytest.raises(ImportError, match=r"^[^\n]*lazyfuse\[dask\][^\n]*$"):
        import lazyfuse.dask  # noqa: F401
