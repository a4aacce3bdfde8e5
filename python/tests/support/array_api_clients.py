"""Uses of scikit-learn and SciPy, and the checks that run them with SCIPY_ARRAY_API=1.

Each case takes ``on``, which puts a NumPy array where the work is to be done.
"""

import copy
import pickle
from pathlib import Path

import joblib
import numpy as np
import sklearn
from scipy import fft, signal, special, stats
from sklearn import decomposition, linear_model, metrics, model_selection, preprocessing
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline

import ndbridge as nd

_rng = np.random.default_rng(0)
X = _rng.normal(size=(60, 4)) * [1, 2, 3, 4] + [0, 1, 2, 3]
Y = X @ [1, -2, 0.5, 0] + _rng.normal(size=60)
# Classes first appear out of order, which shows up a unique_values that does not sort.
CLASSES = np.array([7, 2, 5])[np.digitize(Y, np.quantile(Y, [0.3, 0.7]))]
CLASSES[:3] = 7, 5, 2
GUESSES = np.where(_rng.random(60) < 0.7, CLASSES, 5)
CHANCES = _rng.dirichlet([1, 1, 1], 60)
YES = (CLASSES == 5).astype("int64")
WAVE = np.sin(np.arange(64) / 3) + _rng.random(64)

#: Each estimator's constructor, what it is fitted to, and the method that applies it.
ESTIMATORS = {
    "StandardScaler": (preprocessing.StandardScaler, None, "transform"),
    "MinMaxScaler": (preprocessing.MinMaxScaler, None, "transform"),
    "MaxAbsScaler": (preprocessing.MaxAbsScaler, None, "transform"),
    "Normalizer": (preprocessing.Normalizer, None, "transform"),
    "PolynomialFeatures": (preprocessing.PolynomialFeatures, None, "transform"),
    "PCA full": (lambda: decomposition.PCA(2, svd_solver="full"), None, "transform"),
    "PCA eigh": (lambda: decomposition.PCA(2, svd_solver="covariance_eigh"), None, "transform"),
    "PCA randomized": (
        lambda: decomposition.PCA(
            2, svd_solver="randomized", power_iteration_normalizer="QR", random_state=0
        ),
        None,
        "transform",
    ),
    "Ridge": (lambda: linear_model.Ridge(solver="svd"), Y, "predict"),
    "LDA": (LinearDiscriminantAnalysis, CLASSES, "predict_proba"),
    "LDA labels": (LinearDiscriminantAnalysis, CLASSES, "predict"),
    "LogisticRegression": (
        lambda: linear_model.LogisticRegression(tol=1e-8, max_iter=500),
        CLASSES,
        "predict_proba",
    ),
    "LogisticRegression binary": (linear_model.LogisticRegression, YES, "predict"),
    "pipeline": (
        lambda: make_pipeline(preprocessing.StandardScaler(), linear_model.Ridge(solver="svd")),
        Y,
        "predict",
    ),
}


def _fit(name, on):
    make, target, _ = ESTIMATORS[name]
    return make().fit(on(X), None if target is None else on(target))


def _apply(name, estimator, on):
    return getattr(estimator, ESTIMATORS[name][2])(on(X[::-2]))


CASES = {name: lambda on, name=name: _apply(name, _fit(name, on), on) for name in ESTIMATORS} | {
    "accuracy_score": lambda on: metrics.accuracy_score(on(CLASSES), on(GUESSES)),
    "f1_score": lambda on: metrics.f1_score(on(CLASSES), on(GUESSES), average=None),
    "confusion_matrix": lambda on: metrics.confusion_matrix(on(CLASSES), on(GUESSES)),
    "log_loss": lambda on: metrics.log_loss(on(CLASSES), on(CHANCES)),
    "brier_score_loss": lambda on: metrics.brier_score_loss(on(YES), on(CHANCES[:, 0])),
    "roc_curve": lambda on: metrics.roc_curve(on(YES), on(CHANCES[:, 0])),
    "precision_recall_curve": lambda on: metrics.precision_recall_curve(on(YES), on(Y)),
    "r2_score": lambda on: metrics.r2_score(on(Y), on(X[:, 0])),
    "mean_squared_error": lambda on: metrics.mean_squared_error(on(Y), on(X[:, 0])),
    "median_absolute_error": lambda on: metrics.median_absolute_error(on(Y), on(X[:, 0])),
    "euclidean_distances": lambda on: metrics.euclidean_distances(on(X[:9]), on(X[9:])),
    "rbf_kernel": lambda on: metrics.pairwise.rbf_kernel(on(X[:9]), on(X[9:])),
    "train_test_split": lambda on: model_selection.train_test_split(on(X), on(Y), random_state=0),
    "cross_val_score": lambda on: model_selection.cross_val_score(
        LinearDiscriminantAnalysis(), on(X), on(CLASSES), cv=3, error_score="raise"
    ),
    "cross_val_predict": lambda on: model_selection.cross_val_predict(
        linear_model.Ridge(solver="svd"), on(X), on(Y), cv=3
    ),
    "GridSearchCV": lambda on: (
        model_selection.GridSearchCV(
            linear_model.Ridge(solver="svd"), {"alpha": [100, 0.1]}, cv=3, error_score="raise"
        )
        .fit(on(X), on(Y))
        .predict(on(X))
    ),
    "fft.fft": lambda on: fft.fft(on(WAVE)),
    "fft.rfft2": lambda on: fft.irfft2(fft.rfft2(on(X))),
    "fft.dct": lambda on: fft.dct(on(WAVE)),
    "fft.fftshift": lambda on: fft.fftshift(on(X)),
    "special.erf": lambda on: special.erf(on(X)),
    "special.gammaln": lambda on: special.gammaln(on(CHANCES)),
    "special.expit": lambda on: special.expit(on(X)),
    "special.xlogy": lambda on: special.xlogy(on(CHANCES), on(CHANCES)),
    "special.logsumexp": lambda on: special.logsumexp(on(X), axis=1),
    "special.softmax": lambda on: special.softmax(on(X), axis=1),
    "stats.zscore": lambda on: stats.zscore(on(X)),
    "stats.describe": lambda on: stats.describe(on(X))[1:],
    "stats.gmean": lambda on: stats.gmean(on(CHANCES)),
    "stats.entropy": lambda on: stats.entropy(on(CHANCES), axis=1),
    "stats.rankdata": lambda on: stats.rankdata(on(CLASSES)),
    "stats.quantile": lambda on: stats.quantile(on(X), 0.3),
    "stats.pearsonr": lambda on: tuple(stats.pearsonr(on(X[:, 0]), on(Y))),
    "stats.ttest_ind": lambda on: tuple(stats.ttest_ind(on(X[:30]), on(X[30:]))),
    "signal.convolve": lambda on: signal.convolve(on(WAVE), on(WAVE[:5])),
    "signal.fftconvolve": lambda on: signal.fftconvolve(on(X), on(X[:3, :3]), "same"),
    "signal.lfilter": lambda on: signal.lfilter(on(WAVE[:3]), on(np.array([2, 0.5])), on(WAVE)),
    "signal.sosfilt": lambda on: signal.sosfilt(on(signal.butter(4, 0.2, output="sos")), on(WAVE)),
    "signal.resample": lambda on: signal.resample(on(WAVE), 40),
    "signal.hilbert": lambda on: signal.hilbert(on(WAVE)),
    "signal.detrend": lambda on: signal.detrend(on(WAVE)),
    "signal.welch": lambda on: signal.welch(on(WAVE), nperseg=16)[1],
}

#: These give a number or a host array for any namespace.
_HOST_RESULTS = {"cross_val_score", "signal.welch"}


def _placer(put, precision):
    return lambda host: put(host.astype(precision) if host.dtype.kind == "f" else host.copy())


def check_case(name, device, precision):
    expected = CASES[name](_placer(np.asarray, precision))
    with nd.default_device(device), sklearn.config_context(array_api_dispatch=True):
        actual = CASES[name](_placer(nd.asarray, precision))
    tolerance = 2e-3 if precision == "float32" else 1e-6
    for got, wanted in zip(_leaves(actual), _leaves(expected), strict=True):
        if np.ndim(wanted) > 0 and name not in _HOST_RESULTS:
            assert isinstance(got, nd.Array) and got.device == device, repr(got)
        assert np.shape(got) == np.shape(wanted)
        np.testing.assert_allclose(nd.asnumpy(got), wanted, rtol=tolerance, atol=tolerance)


def _leaves(result):
    if isinstance(result, list | tuple):
        return [leaf for part in result for leaf in _leaves(part)]
    return [result]


def check_persistence(name, device, folder):
    with nd.default_device(device), sklearn.config_context(array_api_dispatch=True):
        on = _placer(nd.asarray, "float32")
        fitted, path = _fit(name, on), Path(folder, "estimator.joblib")
        expected = _apply(name, fitted, on).numpy()
        joblib.dump(fitted, path)
        twins = [pickle.loads(pickle.dumps(fitted)), copy.deepcopy(fitted)]
        for twin in [*twins, joblib.load(path), joblib.load(path, mmap_mode="r")]:
            kinds = [{key: type(value) for key, value in vars(e).items()} for e in (twin, fitted)]
            assert kinds[0] == kinds[1]
            result = _apply(name, twin, on)
            assert result.device == device
            np.testing.assert_allclose(result.numpy(), expected, rtol=1e-5, atol=1e-5)
