"""DLPack's structure and capsules, through ctypes."""

import ctypes as c

Deleter = c.CFUNCTYPE(None, c.c_void_p)
new_capsule = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)(
    ("PyCapsule_New", c.pythonapi)
)
capsule_pointer = c.PYFUNCTYPE(c.c_void_p, c.py_object, c.c_char_p)(
    ("PyCapsule_GetPointer", c.pythonapi)
)
NAME = b"dltensor_versioned"


class Tensor(c.Structure):
    """DLManagedTensorVersioned, flattened."""

    _fields_ = (
        *(("major", c.c_uint32), ("minor", c.c_uint32), ("manager", c.c_void_p)),
        *(("deleter", Deleter), ("flags", c.c_uint64), ("data", c.c_uint64)),
        *(("device_type", c.c_int32), ("device_id", c.c_int32), ("ndim", c.c_int32)),
        *(("code", c.c_uint8), ("bits", c.c_uint8), ("lanes", c.c_uint16)),
        *(("shape", c.POINTER(c.c_int64)), ("strides", c.POINTER(c.c_int64))),
        ("offset", c.c_uint64),
    )
