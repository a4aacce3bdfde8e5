"""Warps a photograph on the default device, and hands the result to scikit-image.

    python examples/warp.py [PICTURE.png]

An OpenCL device runs a kernel, and the cpu device the same sums as array
operations.
"""

# needs: skimage, matplotlib

import sys

import numpy as np
import skimage
from matplotlib.figure import Figure

import ndbridge as nd

WARP = nd.Kernel(
    """
    float pixel(__global const float *image, int rows, int columns, int y, int x) {
        return y >= 0 && y < rows && x >= 0 && x < columns ? image[y * columns + x] : 0.0f;
    }

    __kernel void warp(__global const float *image, __global float *out,
                       __global const float *m, int rows, int columns) {
        int column = get_global_id(0), row = get_global_id(1);
        float x = m[0] * column + m[1] * row + m[2];
        float y = m[3] * column + m[4] * row + m[5];
        int left = floor(x), top = floor(y);
        float upper = mix(pixel(image, rows, columns, top, left),
                          pixel(image, rows, columns, top, left + 1), x - left);
        float lower = mix(pixel(image, rows, columns, top + 1, left),
                          pixel(image, rows, columns, top + 1, left + 1), x - left);
        out[row * columns + column] = mix(upper, lower, y - top);
    }
    """,
    "warp",
)


def warp_by_kernel(image: nd.Array, matrix: nd.Array) -> nd.Array:
    """Sample the image bilinearly where the matrix maps each output pixel's (x, y, 1)."""
    rows, columns = image.shape
    out = nd.empty_like(image)
    WARP((columns, rows), image, out, matrix, rows, columns)
    return out


def warp_by_arrays(image: nd.Array, matrix: nd.Array) -> nd.Array:
    """Do as warp_by_kernel does, on any device."""
    rows, columns = image.shape
    row = nd.arange(rows, dtype=image.dtype)[:, None]
    column = nd.arange(columns, dtype=image.dtype)
    x, y = (m[0] * column + m[1] * row + m[2] for m in matrix[:2])
    left, top = nd.floor(x), nd.floor(y)

    def pixel(y: nd.Array, x: nd.Array) -> nd.Array:
        inside = (y >= 0) & (y < rows) & (x >= 0) & (x < columns)
        at = (nd.where(inside, along, 0).astype(nd.int64) for along in (y, x))
        return nd.where(inside, image[tuple(at)], 0)

    def mix(a: nd.Array, b: nd.Array, share: nd.Array) -> nd.Array:
        return a + (b - a) * share

    upper = mix(pixel(top, left), pixel(top, left + 1), x - left)
    lower = mix(pixel(top + 1, left), pixel(top + 1, left + 1), x - left)
    return mix(upper, lower, y - top)


def main(path: str = "warp.png") -> None:
    photograph = skimage.img_as_float32(skimage.data.camera())
    transform = skimage.transform.AffineTransform(
        scale=1.25, rotation=0.35, shear=0.1, translation=(95, -150)
    )
    image, matrix = nd.asarray(photograph), nd.asarray(transform.params, dtype=nd.float32)

    warp = warp_by_arrays if image.device.id == "cpu" else warp_by_kernel
    with nd.transfer_guard("raise"):
        warped = warp(image, matrix)

    expected = skimage.transform.warp(photograph, transform, order=1)
    difference = np.abs(warped.numpy() - expected).max()
    print(f"{warp.__name__} on {image.device}: within {difference:.1e} of scikit-image")
    if not difference < 1e-3:
        sys.exit("the warp is wrong")

    # scikit-image and matplotlib take device arrays as they are.
    panels = {"original": image, "warped": warped, "edges": skimage.filters.sobel(warped)}
    figure = Figure(figsize=(12, 4.3), layout="constrained")
    for axes, (title, picture) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        axes.imshow(picture, cmap="gray")
        axes.set_title(title)
        axes.set_axis_off()
    figure.savefig(path)
    print(f"saved {path}")


if __name__ == "__main__":
    main(*sys.argv[1:])
