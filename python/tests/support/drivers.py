"""What tests must know of particular OpenCL drivers."""

import ndbridge as nd
from ndbridge.shared import _memory

#: Mesa 22 prints this once for a kernel that indexes its arguments, by an index that is uniform.
MESA_WARNING = (
    "MESA: warning: Treating load_kernel_arg in control flow as uniform, "
    "results may be incorrect.\n"
)


def is_llvmpipe(device):
    """Say whether something is Mesa's software device."""
    return isinstance(device, nd.Device) and device.name.startswith("llvmpipe")


def is_cuda(device):
    return isinstance(device, nd.Device) and device.id.startswith("cuda")


def is_pinned(array):
    return _memory.block_of(array)[3]
