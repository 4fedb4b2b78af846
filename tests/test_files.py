"""Files that lazyfuse writes are NumPy's files, and those that it reads give what NumPy gives."""

import io
import pickle

import numpy as np
import pytest

import lazyfuse as lf
from support import DTYPES, assert_same, counting

pytestmark = pytest.mark.filterwarnings("ignore::lazyfuse.HostFallbackWarning")

TABLE = np.arange(6).reshape(2, 3) * 1.5


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("order", "CF")
def test_npy_files_have_the_same_bytes(dtype, order, tmp_path):
    host = TABLE.astype(dtype, order)
    lf.save(tmp_path / "ours", lf.asarray(host))
    np.save(tmp_path / "theirs", host)
    assert (tmp_path / "ours.npy").read_bytes() == (tmp_path / "theirs.npy").read_bytes()
    loaded = lf.load(tmp_path / "theirs.npy")
    assert loaded.strides == host.strides
    assert_same(loaded, host)


@pytest.mark.parametrize("write", [lf.savez, lf.savez_compressed, np.savez])
def test_archives_keep_names_and_other_dtypes(write, tmp_path):
    write(tmp_path / "a.npz", lf.asarray(TABLE), total=lf.asarray(TABLE).sum(), label="ab", big=TABLE.astype(">f4"))
    with lf.load(tmp_path / "a.npz") as archive, counting() as counts:
        assert sorted(archive) == sorted(archive.files) == ["arr_0", "big", "label", "total"]
        assert_same((archive["arr_0"], archive.f.total, archive["big"]), (TABLE, TABLE.sum(), TABLE.astype("f4")))
        assert archive["label"] == "ab"
        assert "other" not in archive
    assert counts.host_fallbacks == 1


def test_pickles_are_refused_unless_allowed_and_maps_stay_maps(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}]))
    with pytest.raises(ValueError, match="allow_pickle"):
        lf.load(tmp_path / "objects.npy")
    assert lf.load(tmp_path / "objects.npy", allow_pickle=True)[0] == {}
    np.save(tmp_path / "table.npy", TABLE)
    lf.load(tmp_path / "table.npy", "r+")[0, 0] = 9
    assert np.load(tmp_path / "table.npy")[0, 0] == 9


@pytest.mark.parametrize(
    ("reader", "text", "options"),
    [
        ("loadtxt", "# title\r\n1 2\r\n\r\n3 4e-1\r\n", {}),
        ("loadtxt", "a;b\n1;2\n3;4\n", {"delimiter": ";", "skiprows": 1, "dtype": "i2", "unpack": True}),
        ("loadtxt", "7\n", {}),
        ("genfromtxt", "1,,3\n4,NA,6\n", {"delimiter": ",", "usecols": (0, 1)}),
    ],
)
def test_text_gives_numpys_table(reader, text, options):
    assert_same(getattr(lf, reader)(io.StringIO(text), **options), getattr(np, reader)(io.StringIO(text), **options))


@pytest.mark.parametrize(
    "make",
    [
        lambda xp: xp.loadtxt(io.StringIO("a bc"), dtype="T"),
        lambda xp: xp.genfromtxt(io.StringIO("a bc"), dtype="T"),
        lambda xp: xp.fromiter(["a", "bc"], "T"),
        lambda xp: xp.zeros_like(np.array(["a", "bc"], "T")),
    ],
)
def test_strings_of_any_length_stay_on_the_host(make):
    with counting() as counts:
        ours = make(lf)
    np.testing.assert_array_equal(ours, make(np), strict=True)
    assert counts.host_fallbacks == 1


def test_bad_text_gives_numpys_error_and_a_mask_is_kept():
    with pytest.raises(ValueError, match="'1,5' to float64 at row 0"):
        lf.loadtxt(io.StringIO("1,5 2\n"))
    assert lf.genfromtxt(io.StringIO("1,\n"), delimiter=",", usemask=True).mask.tolist() == [False, True]


def test_text_raw_and_pickled_files_round_trip(tmp_path):
    table, text, path = lf.asarray(TABLE), io.StringIO(), tmp_path / "table"
    lf.savetxt(text, table, "%.1f", ",", header="x")
    assert text.getvalue() == "# x\n0.0,1.5,3.0\n4.5,6.0,7.5\n"
    table.T.tofile(path)
    assert_same(lf.fromfile(path, count=4, offset=8), TABLE.T.ravel()[1:5])
    table.tofile(path, ",")
    assert_same(lf.fromfile(path, "f4", sep=","), TABLE.ravel().astype("f4"))
    table.dump(path)
    assert_same((pickle.loads(path.read_bytes()), pickle.loads(table.dumps())), (TABLE, TABLE))
