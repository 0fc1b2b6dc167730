"""usage: kernels.py. Prints each kernel's seconds, and a digest of its result, as JSON."""

import hashlib
import json
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import triton
import triton.language as tl

ELEMENTS, ROWS, COLUMNS, SIDE = 1 << 26, 8192, 4000, 4096


@triton.jit  # type: ignore[untyped-decorator]
def add(x: tl.tensor, y: tl.tensor, out: tl.tensor, count: tl.tensor, block: tl.constexpr) -> None:
    at = tl.program_id(0) * block + tl.arange(0, block)
    inside = at < count
    tl.store(out + at, tl.load(x + at, mask=inside) + tl.load(y + at, mask=inside), mask=inside)


@triton.jit  # type: ignore[untyped-decorator]
def softmax(x: tl.tensor, out: tl.tensor, columns: tl.tensor, block: tl.constexpr) -> None:
    column = tl.arange(0, block)
    at = tl.program_id(0) * columns + column
    row = tl.load(x + at, mask=column < columns, other=-float("inf"))
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(out + at, powers / tl.sum(powers, axis=0), mask=column < columns)


@triton.jit  # type: ignore[untyped-decorator]
def matmul(
    a: tl.tensor,
    b: tl.tensor,
    out: tl.tensor,
    side: tl.tensor,
    tile: tl.constexpr,
    step: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * tile + tl.arange(0, tile)[:, None]
    columns = tl.program_id(1) * tile + tl.arange(0, tile)[None, :]
    across, down = tl.arange(0, step)[None, :], tl.arange(0, step)[:, None]
    a += rows % side * side + across
    b += down * side + columns % side
    total = tl.zeros((tile, tile), tl.float32)
    for start in range(0, side, step):
        left = tl.load(a, mask=across < side - start, other=0.0)
        total = tl.dot(left, tl.load(b, mask=down < side - start, other=0.0), total)
        a += step
        b += step * side
    inside = (rows < side) & (columns < side)
    tl.store(out + rows * side + columns, total.to(tl.float16), mask=inside)


def seconds(launch: Callable[[], object], times: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(times):
        launch()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / times


def measure(launch: Callable[..., object], out: Any) -> dict[str, float | str]:
    first = seconds(launch, 1)
    # As an autotuner does. Triton's launcher is already built.
    variant = seconds(lambda: launch(num_stages=4), 1)
    times = max(1, min(50, int(0.01 / seconds(launch, 1))))
    return {
        "first": first,
        "variant": variant,
        "later": min(seconds(launch, times) for _ in range(min(times + 1, 15))),
        "digest": hashlib.sha256(out.cpu().numpy().tobytes()).hexdigest(),
    }


def main() -> None:
    torch.manual_seed(0)
    x, y, sums = (torch.randn(ELEMENTS, device="cuda") for _ in range(3))
    scores, shares = (torch.randn(ROWS, COLUMNS, device="cuda") for _ in range(2))
    a, b, product = (torch.randn(SIDE, SIDE, device="cuda").half() for _ in range(3))
    # What Triton does once in a process is not to count against the first kernel.
    add[(1,)](x, y, sums, 1, 32)
    tiles = (SIDE // 128, SIDE // 128)
    work = {
        "Vector add": (partial(add[(ELEMENTS // 1024,)], x, y, sums, ELEMENTS, 1024), sums),
        "Softmax": (partial(softmax[(ROWS,)], scores, shares, COLUMNS, 4096, num_warps=8), shares),
        "Matmul": (partial(matmul[tiles], a, b, product, SIDE, 128, 64, num_warps=8), product),
    }
    print(json.dumps({name: measure(*each) for name, each in work.items()}))


if __name__ == "__main__":
    main()
