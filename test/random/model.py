"""A kernel, the arrays that it uses, and the places where it touches them."""

from dataclasses import dataclass, field
from enum import Enum, auto

from expressions import Expression


class Space(Enum):
    GLOBAL = auto()
    INTERIOR = auto()  # The kernel is given a pointer into the middle of an allocation.
    EMBEDDED = auto()  # The pointer is in a struct that is passed by value.
    LOADED = auto()  # The pointer is in device memory.
    # The pointer lies outside its allocation, and reaches the kernel...
    BIASED = auto()  # ...in a struct that a host function returns,
    BIASED_LOADED = auto()  # ...through a table that the host fills,
    BIASED_BY_KERNEL = auto()  # ...or through one that an earlier kernel fills.
    DEVICE = auto()
    CONSTANT = auto()
    SHARED = auto()
    DYNAMIC = auto()
    LOCAL = auto()
    HEAP = auto()
    GLOBAL_MEMBER = auto()
    SHARED_MEMBER = auto()
    LOCAL_MEMBER = auto()


BIASED = (Space.BIASED, Space.BIASED_LOADED, Space.BIASED_BY_KERNEL)
# The pointer need not be to the first element.
OFFSET = (Space.INTERIOR, Space.EMBEDDED, Space.LOADED, *BIASED)
ALLOCATED = (Space.GLOBAL, *OFFSET)
SIZED_AT_LAUNCH = (*ALLOCATED, Space.DYNAMIC, Space.HEAP)
PER_BLOCK = (Space.SHARED, Space.DYNAMIC, Space.SHARED_MEMBER)
PER_THREAD = (Space.LOCAL, Space.LOCAL_MEMBER, Space.HEAP)


@dataclass(eq=False)
class Array:
    name: str
    space: Space
    element: str
    # The indices that it holds, as the kernel computes them.
    indices: range = range(1)
    # The element that the kernel's pointer points to.
    offset: int = 0

    @property
    def bias(self) -> int:
        """What the kernel adds to each index, so that the lowest is the first element."""
        return -self.indices.start - self.offset

    @property
    def report_kind(self) -> str:
        if self.space in PER_BLOCK:
            return "shared-out-of-bounds"
        if self.space in (Space.LOCAL, Space.LOCAL_MEMBER):
            return "local-out-of-bounds"
        return "out-of-bounds"


@dataclass(eq=False)
class Site:
    name: str
    # With two arrays, `choice` selects the first.
    arrays: list[Array]
    choice: Expression | None
    index: Expression
    action: str  # read, write, update or atomic
    helper: str | None = None  # The attribute of the function that holds the access.
    # For a loop that walks a pointer from `index`: its step and its number of trips.
    walk: tuple[int, Expression] | None = None


@dataclass
class Kernel:
    name: str
    arrays: list[Array]
    sites: list[Site] = field(default_factory=list)
    # The body, as lines with their depth, and as a Python function that lists the accesses.
    cuda: list[tuple[int, str | Site]] = field(default_factory=list)
    python: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Launch:
    shape: tuple[int, ...]  # The grid's x and y, then the block's.
    arguments: tuple[int, ...]
    # An array that holds other indices than usual in this launch.
    resized: tuple[Array, range] | None = None
    # An allocation that the host does not fill in this launch.
    unwritten: Array | None = None

    def indices(self, array: Array) -> range:
        return self.resized[1] if self.resized and self.resized[0] is array else array.indices
