"""Asks NVIDIA's driver what it supports, and which GPUs it has."""

import ctypes
from dataclasses import dataclass

NO_DEVICE = 100
STUB_LIBRARY = 34
COMPUTE_CAPABILITY = (75, 76)  # The attributes for its major and its minor number.


class DriverError(Exception):
    """The driver is installed, and does not work."""


@dataclass(frozen=True)
class Driver:
    cuda_version: tuple[int, int]
    gpus: list[str]


def check(cuda: ctypes.CDLL, status: int) -> None:
    if status != 0:
        name = ctypes.c_char_p()
        cuda.cuGetErrorName(status, ctypes.byref(name))
        raise DriverError(name.value.decode() if name.value else f"error {status}")


def query(cuda: ctypes.CDLL, function: str, *arguments: int) -> int:
    result = ctypes.c_int()
    check(cuda, getattr(cuda, function)(ctypes.byref(result), *arguments))
    return result.value


def describe_gpu(cuda: ctypes.CDLL, index: int) -> str:
    device = query(cuda, "cuDeviceGet", index)
    name = ctypes.create_string_buffer(256)
    check(cuda, cuda.cuDeviceGetName(name, len(name), device))
    major, minor = (query(cuda, "cuDeviceGetAttribute", a, device) for a in COMPUTE_CAPABILITY)
    return f"{name.value.decode(errors='replace')} (sm_{major}{minor})"


def find_driver() -> Driver | None:
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    status = cuda.cuInit(0)
    if status == STUB_LIBRARY:
        return None
    if status != NO_DEVICE:
        check(cuda, status)
    version = query(cuda, "cuDriverGetVersion")
    count = 0 if status == NO_DEVICE else query(cuda, "cuDeviceGetCount")
    gpus = [describe_gpu(cuda, index) for index in range(count)]
    return Driver((version // 1000, version % 1000 // 10), gpus)
