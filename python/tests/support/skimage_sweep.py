"""Calls scikit-image's one-image functions on device arrays and on NumPy's, and compares.

Run as a program, it prints the counts in docs/ecosystem.md for the default device.
"""

import collections
import importlib
import inspect
import warnings

import numpy as np
import skimage
from matplotlib import pyplot

import ndbridge as nd

MODULES = ("filters", "transform", "morphology", "measure", "exposure", "segmentation")

# What scikit-image calls a parameter that takes an image.
_IMAGE = {"image", "img", "data", "ar", "label_image", "label_img", "labels", "label_field"}
_IMAGE |= {"radon_image", "a", "block", "volume", "gimage", "ii"}

# Values for the other parameters that have no default, or none that will do.
_ARGUMENTS = {
    "angle": 30,
    "block_size": 3,
    "dst": (9, 20),
    "end": (9, 9),
    "factors": 2,
    "frequency": 0.3,
    "h": 1,
    "high": 0.6,
    "impulse_response": lambda r, c: np.exp(-np.hypot(r, c)),
    "inverse_map": skimage.transform.AffineTransform(rotation=0.2),
    "kernel": np.eye(3),
    "low": 0.3,
    "low_sigma": 1,
    "new_value": 1,
    "num_iter": 2,  # even, since the snakes alternate two operators from call to call
    "output_shape": (17, 31),
    "radius": 3,
    "rng": 0,
    "scale": 0.5,
    "seed_point": (5, 5),
    "snake": np.array([[4.0, 4], [4, 12], [4, 19], [19, 19], [19, 12], [19, 4]]),
    "src": (2, 3),
    "start": (1, 1),
    "verbose": False,
}
_ALWAYS_GIVEN = {"impulse_response", "rng", "verbose"}


def _images():
    rows, columns = np.mgrid[:24, :24]
    noise = np.random.default_rng(0).random((24, 24))
    gray = (np.sin(rows / 2.1) * np.cos(columns / 2.7) + 1) * 0.45 + noise * 0.1
    return {
        "float64": gray,
        "float32": gray.astype("float32"),
        "uint8": (gray * 255).astype("uint8"),
        "bool": gray > 0.6,
        "labels": skimage.measure.label(gray > 0.6),
        "uint32": (gray[:, :23] * 9).astype("uint32"),  # shaped for ifrt2
        "three channels": np.stack([gray, gray.T, noise], axis=-1),
    }


IMAGES = _images()


def _calls():
    for module_name in MODULES:
        module = importlib.import_module(f"skimage.{module_name}")
        for name in sorted(module.__all__):
            function = getattr(module, name)
            if not inspect.isroutine(function) or name == "star":  # whose a is a size
                continue
            first, *rest = [*inspect.signature(function).parameters.values(), None]
            required = [p.name for p in rest[:-1] if p.default is p.empty and p.name != "kwargs"]
            if first and first.name in _IMAGE and set(required) <= set(_ARGUMENTS):
                given = required + [p.name for p in rest[:-1] if p.name in _ALWAYS_GIVEN]
                yield f"{module_name}.{name}", (function, {key: _ARGUMENTS[key] for key in given})


CALLS = dict(_calls())


def _flatten(result):
    """List the arrays within a result."""
    if isinstance(result, dict):
        return _flatten(list(result.values()))
    if isinstance(result, list | tuple) or inspect.isgenerator(result):
        return [array for part in result for array in _flatten(part)]
    if hasattr(result, "centroid"):  # a region
        return _flatten([result.label, result.area, result.centroid, result.image])
    if hasattr(result, "in_values"):  # a map of labels
        return _flatten([result.in_values, result.out_values])
    if isinstance(result, np.ndarray) and result.dtype == object:  # a figure's axes
        return []
    if isinstance(result, pyplot.Figure):
        pyplot.close(result)
        return [np.asarray(image.get_array()) for axes in result.axes for image in axes.images]
    return [np.asarray(result)]


def _agree(actual, expected, precision):
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return False
    if expected.dtype.kind not in "fc":
        return np.array_equal(actual, expected)
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    tolerance = 1e-4 if "float32" in (precision, expected.dtype) else 1e-9
    return np.allclose(actual, expected, tolerance, tolerance * scale, equal_nan=True)


def _outcome(name, image):
    """Return the result's arrays and the input afterwards, or the error."""
    function, arguments = CALLS[name]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return _flatten([function(image, **arguments), image])
        except Exception as error:
            return error


def sweep(name, kinds=IMAGES):
    """Give "right", "wrong" or the error, for each kind of image that works with NumPy."""
    verdicts = {}
    for kind in kinds:
        # That transform's time is cubic in the pixels.
        image = IMAGES[kind][:7, :7] if name == "transform.hough_ellipse" else IMAGES[kind]
        expected = _outcome(name, image.copy())
        if isinstance(expected, Exception):
            continue
        actual = _outcome(name, nd.asarray(image))
        if isinstance(actual, Exception):
            verdicts[kind] = actual
        else:
            pairs = zip(actual, expected, strict=False)
            right = len(actual) == len(expected) and all(_agree(*p, image.dtype) for p in pairs)
            verdicts[kind] = "right" if right else "wrong"
    return verdicts


def summarize(verdicts):
    """Give a function the worst of its verdicts."""
    distinct = {v if isinstance(v, str) else "raising" for v in verdicts.values()}
    return next((v for v in ("wrong", "raising", "right") if v in distinct), "not called")


if __name__ == "__main__":
    counts = collections.defaultdict(collections.Counter)
    for name in CALLS:
        verdicts = sweep(name)
        counts[name.partition(".")[0]][summarize(verdicts)] += 1
        if summarize(verdicts) != "right":
            print(name, *{str(v) for v in verdicts.values()} - {"right"}, sep=": ")
    print(f"scikit-image {skimage.__version__} on {nd.get_default_device()}")
    for module_name, count in counts.items():
        print(module_name, dict(count))
