"""What lazyfuse.scipy leaves to SciPy gives SciPy's results, is counted, and mixes with what runs on the device."""

import pickle

import numpy as np
import pytest
import scipy

import lazyfuse as lf
from support import assert_same, counting

pytestmark = pytest.mark.filterwarnings("ignore::lazyfuse.HostFallbackWarning")

X = np.linspace(0, 2, 7)
Y = np.sin(np.pi * X).round(12)

# These give device arrays, so what follows them fuses.
LIFTED = """
    stats.norm.cdf(x)
    stats.norm(1, 2).pdf(x)
    stats.rankdata(y)
    spatial.distance.pdist(x[:, None], lambda u, v: u[0] * v[0])
    interpolate.CubicSpline(x, x**3 - 1).roots()
    interpolate.make_interp_spline(x, y, 5)(x / 3)
    interpolate.make_interp_spline(x, y, bc_type="periodic")(x + 0.1)
    interpolate.make_interp_spline(x, y, 1, xp.concatenate([x[:1], x, x[-1:]]))(x / 3)
    interpolate.interp1d(x, y, "quadratic")(x / 3)
    interpolate.splder(interpolate.make_smoothing_spline(x, y, lam=0.1))(x / 3)
    interpolate.splev(x / 3, interpolate.make_interp_spline(x, y))
    interpolate.PPoly.from_spline(interpolate.make_interp_spline(x, y))(x / 3)
    interpolate.PPoly.from_bernstein_basis(interpolate.BPoly(y[:6].reshape(3, 2), x[:3])).c
    interpolate.BSpline.design_matrix(x[1:2], x, 1).toarray()
    interpolate.BSpline.basis_element(x[:4])(x / 3)
    interpolate.BSpline.from_power_basis(interpolate.CubicSpline(x, y)).c
    interpolate.make_interp_spline(x, y).insert_knot(0.5).c
    interpolate.interpn([x], y, x[:, None] / 3, "pchip")
    interpolate.RegularGridInterpolator([x], y, "quintic")(x / 3)
    interpolate.RegularGridInterpolator([x[::-1]], y, "cubic")(x / 3, nu=(1,))
"""
# These come from SciPy's own objects.
KEPT = """
    spatial.KDTree(x[:, None]).query([[0.3]])[0]
    interpolate.BarycentricInterpolator(x, y)([0.5])
    signal.lti([1], x[1:3]).step(N=5)[1]
    signal.dlti([1], x[1:3]).to_zpk().poles
    stats.rv_discrete(values=([0, 3], [0.5, 0.5])).mean()
    stats.probplot(y, dist=stats.norm(1, 2))[1]
    integrate.quad(special.erf, 0, 1)[0]
"""


def evaluate(call, xp, sp):
    modules = {name: getattr(sp, name) for name in "integrate interpolate signal spatial special stats".split()}
    return eval(call, modules | {"xp": xp, "x": xp.asarray(X), "y": xp.asarray(Y)})


@pytest.mark.parametrize("call", [line.strip() for line in (LIFTED + KEPT).splitlines() if line])
def test_like_scipy_and_counted(call):
    with counting() as counts:
        got = evaluate(call, lf, lf.scipy)
    assert counts.host_fallbacks >= 1
    assert isinstance(got, lf.ndarray) == (call in LIFTED)
    np.testing.assert_allclose(lf.asnumpy(got), evaluate(call, np, scipy), rtol=1e-9, atol=1e-12)


class Bowl:
    def __init__(self, xp):
        self.xp = xp

    def __call__(self, point):
        return self.xp.cosh(point - 1).sum(), self.xp.sinh(point - 1)


@pytest.mark.parametrize(
    "call",
    [
        "sp.integrate.solve_ivp(lambda t, y: -A @ y, (0, 1), x, 'BDF', jac=-A).y[:, -1]",
        "sp.integrate.solve_ivp(lambda t, y: -A @ y, (0, 1), x, 'Radau', jac=lambda t, y: -A).y[:, -1]",
        "sp.integrate.solve_ivp(lambda t, y: -A @ y, (0, 1), x, sp.integrate.BDF, jac_sparsity=A.tolil()).y[:, -1]",
        "sp.optimize.lsq_linear(sp.sparse.linalg.aslinearoperator(A), x).x",
        "sp.optimize.linprog(1 + x, -A, -x).x",
        "sp.optimize.milp(1 + x, constraints=sp.optimize.LinearConstraint(A, x)).x",
        "sp.optimize.newton_krylov(lambda u: A @ u - x, x, method=sp.sparse.linalg.gmres, f_tol=1e-10)",
        "sp.optimize.minimize(lambda u: Bowl(xp)(u), x, jac=True, method='L-BFGS-B').x",
        "sp.optimize.minimize(Bowl(xp), x, jac=True, method='L-BFGS-B').x",
        "sp.optimize.curve_fit(lambda t, a, b: a * xp.sin(t) + b, x, 2 * xp.sin(x) + 1)[0]",
    ],
)
def test_solvers_read_sparse_arrays_operators_and_the_results_of_callbacks(call):
    def run(xp, sp):
        matrix = sp.sparse.diags([-1.0, 3.0, -1.0], [-1, 0, 1], (7, 7), "csr")
        return eval(call, {"xp": xp, "sp": sp, "x": xp.asarray(X), "A": matrix, "Bowl": Bowl})

    np.testing.assert_allclose(lf.asnumpy(run(lf, lf.scipy)), run(np, scipy), rtol=1e-9, atol=1e-12)


def test_a_callback_gets_the_programs_own_arguments():
    def cost(point, trail, tally):
        trail.append(point.copy())
        tally["calls"] += 1
        return lf.square(point - tally["target"]).sum()

    trail, tally = [], {"calls": 0, "target": lf.ones(2)}
    by_position = lf.scipy.optimize.minimize(cost, [0, 0], (trail, tally))
    by_keyword = lf.scipy.optimize.minimize(cost, [0, 0], args=(trail, tally))
    assert len(trail) == tally["calls"] == by_position.nfev + by_keyword.nfev


def height(t, y):
    return lf.sin(y[0])


height.terminal = True


def test_a_callback_keeps_its_attributes_and_can_go_to_workers():
    path = lf.scipy.integrate.solve_ivp(lambda t, y: [-1], (0, 9), [1], events=height)
    assert path.status == 1 and path.t[-1] == pytest.approx(1)

    def in_another_process(function, points):
        return map(pickle.loads(pickle.dumps(function)), points)

    assert lf.scipy.optimize.brute(height, [(-3, 0)], ([-1.0],), 3, finish=None, workers=in_another_process) == -3


def test_files_of_sparse_matrices(tmp_path):
    io, matrix = lf.scipy.io, lf.scipy.sparse.csr_matrix(np.diag(X, 1))
    io.savemat(tmp_path / "a.mat", {"A": matrix})
    io.mmwrite(tmp_path / "a.mtx", matrix)
    for read in io.loadmat(tmp_path / "a.mat", spmatrix=True)["A"], io.mmread(tmp_path / "a.mtx", spmatrix=True):
        assert_same(read.toarray(), np.diag(X, 1))


def test_a_class_makes_and_recognises_scipys_instances():
    signal, stats = lf.scipy.signal, lf.scipy.stats
    system = pickle.loads(pickle.dumps(signal.lti([1], [1, 1])))
    assert type(system) is type(scipy.signal.lti([1], [1, 1]))
    assert (isinstance(system, signal.TransferFunction), isinstance(system, signal.StateSpace)) == (True, False)
    assert (isinstance(stats.norm, stats.rv_continuous), isinstance(stats.norm, stats.rv_discrete)) == (True, False)


def test_a_class_can_be_extended():
    class Ramp(lf.scipy.stats.rv_continuous):
        def _cdf(self, x):
            return x * x

    assert Ramp(a=0, b=1).cdf(0.5) == 0.25
    assert (issubclass(Ramp, lf.scipy.stats.rv_continuous), isinstance(scipy.stats.norm, Ramp)) == (True, False)


def test_setting_an_attribute_reaches_the_distribution():
    frozen = lf.scipy.stats.norm(1, 2)
    frozen.random_state = 4
    assert_same(frozen.rvs(3), scipy.stats.norm(1, 2).rvs(3, random_state=4))


@pytest.mark.parametrize(
    "call",
    [
        "stats.norm.rvs(size=3, random_state=default_rng(seed))",
        "stats.norm(1, 2).rvs(3, RandomState(seed))",
        "stats.bootstrap((x,), np.mean, n_resamples=9, method='basic', rng=default_rng(seed)).bootstrap_distribution",
        "stats.qmc.Sobol(2, rng=default_rng(seed)).random(2)",
        "scipy.spatial.transform.Rotation.random(2, rng=default_rng(seed)).as_quat()",
        "np.random.default_rng(default_rng(seed)).spawn(2)[1].random(3)",
    ],
)
def test_a_generator_seeds_scipy(call):
    names = vars(lf.random) | {"stats": lf.scipy.stats, "np": np, "scipy": scipy, "x": lf.asarray(X)}
    first, again, other = (lf.asnumpy(eval(call, names | {"seed": seed})) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_scipy_moves_a_generator_on():
    rng, frozen = lf.random.default_rng(1), lf.scipy.stats.norm()
    frozen.random_state = rng
    draws = np.stack([frozen.rvs(400), *(lf.scipy.stats.norm.rvs(size=400, random_state=rng) for _ in range(2))])
    assert abs(np.corrcoef(lf.asnumpy(draws)) - np.eye(3)).max() < 0.2


@pytest.mark.parametrize(
    ("call", "name"),
    [
        ("CubicSpline(x, y)", "c"),
        ("CubicSpline(x, y)", "x"),
        ("make_interp_spline(x, y)", "c"),
        ("make_interp_spline(x, y)", "t"),
        ("interp1d(x, y)", "y"),
        ("interp1d(x, y)", "x"),
    ],
)
def test_an_interpolator_follows_a_numpy_array_that_is_assigned(call, name):
    ours, theirs = (evaluate(f"interpolate.{call}", *each) for each in ((lf, lf.scipy), (np, scipy)))
    doubled = 2 * getattr(theirs, name)
    for each in (ours, theirs):
        setattr(each, name, doubled)
    assert_same(ours(X / 3), theirs(X / 3), rtol=1e-12, atol=1e-12)


def test_extending_a_piecewise_polynomial():
    ours, theirs = (sp.interpolate.PPoly([[1.0], [2.0]], [0, 1]) for sp in (lf.scipy, scipy))
    ours.extend(lf.asarray([[3.0], [4.0]]), [2])
    theirs.extend(np.array([[3.0], [4.0]]), np.array([2]))
    assert_same((ours.c, ours.x), (theirs.c, theirs.x))
