"""Launches a kernel with a driver that only says when its launcher is asked for."""

import threading
from types import SimpleNamespace

import torch
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def clear(target):
    tl.store(target, 0)


def build_launcher(source, _metadata):
    is_early = threading.current_thread() is not threading.main_thread()
    print("beside the kernel:" if is_early else "after the kernel:", source.signature, flush=True)
    raise SystemExit


triton.runtime.driver.set_active(
    SimpleNamespace(
        get_current_device=lambda: 0,
        get_current_stream=lambda _device: 0,
        get_current_target=lambda: GPUTarget("cuda", 90, 32),
        launcher_cls=build_launcher,
    )
)
clear[(1,)](torch.zeros(1))
