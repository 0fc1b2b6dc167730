"""Draws the statements of a kernel."""

from random import Random

from expressions import (
    ARGUMENTS,
    POSITION,
    SHAPE,
    Expression,
    Type,
    binary,
    constant,
    name,
    random_condition,
    random_value,
)
from model import OFFSET, PER_BLOCK, PER_THREAD, Array, Kernel, Site, Space

ELEMENTS = ["unsigned", "unsigned", "float", "float", "Byte", "short", "double", "float4"]
SHIFT, _, COUNT, STEP, _ = ARGUMENTS
GRID_X, _, BLOCK_X, _ = SHAPE
BLOCK_INDEX, _, THREAD_INDEX, _ = POSITION


class Builder:
    def __init__(self, rng: Random, kernel: Kernel) -> None:
        self.rng = rng
        self.kernel = kernel
        self.depth = 1
        self.names = 0
        self.variables = [*POSITION, BLOCK_X, THREAD_INDEX]
        self.has_barriers = rng.random() < 0.2 or any(a.space in PER_BLOCK for a in kernel.arrays)

    def emit(self, cuda: str | Site | None, *python: str) -> None:
        if cuda:
            self.kernel.cuda.append((self.depth, cuda))
        self.kernel.python += [" " * self.depth + line for line in python]

    def value(self, depth: int) -> Expression:
        return random_value(self.rng, self.variables, depth)

    def condition(self) -> Expression:
        return random_condition(self.rng, self.variables)

    def fresh(self, of: Type) -> Expression:
        self.names += 1
        return name(f"I{self.names}", of)

    def define(self, value: Expression) -> Expression:
        variable = self.fresh(value.type)
        text = f"{value.type.name_in_cuda} {variable.cuda} = {value.cuda};"
        self.emit(text, f"{variable.python} = {value.python}")
        self.variables.append(variable)
        return variable

    def access(self) -> None:
        rng = self.rng
        arrays = [rng.choice(self.kernel.arrays)]
        alike = [a for a in self.kernel.arrays if a.element == arrays[0].element and a != arrays[0]]
        walks = rng.random() < 0.15
        if alike and not walks and rng.random() < 0.3:
            arrays.append(rng.choice(alike))
        index = self.value(rng.randint(0, 3))
        if any(a.space in PER_THREAD for a in arrays) and rng.random() < 0.4:
            index = binary(index, rng.choice("&%"), constant(rng.choice([3, 7])))
        if walks or any(a.space in OFFSET for a in arrays):
            index = index if index.type.is_signed else index.to(Type.INT)
        site = Site(
            f"{self.kernel.name}Site{len(self.kernel.sites)}",
            arrays,
            self.condition() if len(arrays) == 2 else None,
            index,
            rng.choice(["read", "read", "write", "update"]),
            rng.choice([None, None, None, None, "__forceinline__", "__noinline__"]),
        )
        number = len(self.kernel.sites)
        self.kernel.sites.append(site)
        if walks:
            step, trips = site.walk = rng.choice([1, 1, 2, -1, -3]), self.trips()
            # The start is computed, and must be defined, even if there is no trip.
            loop = f"for trip in range({trips.python}): touch({number}, 0, start + trip * {step})"
            self.emit(site, f"start = {index.python}", loop)
        else:
            which = f"0 if {site.choice.python} else 1" if site.choice else "0"
            self.emit(site, f"touch({number}, {which}, {index.python})")

    def trips(self) -> Expression:
        small = binary(self.value(1), "&", constant(3)).to(Type.INT)
        return self.rng.choice([constant(self.rng.randint(0, 5)), COUNT, small])

    def block(self, in_loop: bool, variables: tuple[Expression, ...] = ()) -> None:
        outer = len(self.variables)
        self.variables += variables
        self.depth += 1
        for _ in range(self.rng.choice([1, 1, 2])):
            self.statement(in_loop)
        self.depth -= 1
        del self.variables[outer:]

    def guard(self, in_loop: bool) -> None:
        condition = self.condition()
        self.emit(f"if {condition.cuda} {{", f"if {condition.python}:")
        self.block(in_loop)
        if self.rng.random() < 0.3:
            self.emit("} else {", "else:")
            self.block(in_loop)
        self.emit("}")

    def loop_control(self, counter: Expression) -> tuple[Expression, Expression, Expression]:
        """The counter's first value, the condition, and the counter's next value."""
        rng = self.rng
        step = rng.choice([constant(1), constant(1), constant(rng.randint(2, 4)), STEP])
        start = rng.choice([constant(0), self.value(1)])
        limit = rng.choice([self.trips(), self.value(1), binary(start, "+", self.trips())])
        form = rng.choice(["up", "up", "down", "grid", "unequal", "halving", "doubling"])
        if form == "down":
            test = binary(counter, rng.choice([">", ">="]), start)
            return limit, test, binary(counter, "-", step)
        if form == "grid":
            first = binary(binary(BLOCK_INDEX, "*", BLOCK_X), "+", THREAD_INDEX)
            test = binary(counter, "<", binary(COUNT, "*", constant(rng.randint(1, 9))))
            return first, test, binary(counter, "+", binary(GRID_X, "*", BLOCK_X))
        if form == "unequal":
            operator = rng.choice("+-")
            end = binary(start, operator, binary(self.trips(), "*", step)).to(counter.type)
            return start, binary(counter, "!=", end), binary(counter, operator, step)
        if form == "halving":
            halved = rng.choice([("/", constant(2)), (">>", constant(1))])
            return self.value(1), binary(counter, ">", constant(0)), binary(counter, *halved)
        if form == "doubling":
            return constant(1), binary(counter, "<", limit), binary(counter, "*", constant(2))
        return start, binary(counter, rng.choice(["<", "<="]), limit), binary(counter, "+", step)

    def loop(self) -> None:
        counter = self.fresh(self.rng.choice([Type.INT, Type.INT, *Type]))
        first, test, following = self.loop_control(counter)
        counters = [(counter, first.to(counter.type), following.to(counter.type))]
        if self.rng.random() < 0.25:
            second = self.fresh(counter.type)
            step = self.rng.choice([constant(1), constant(3), SHIFT, counter])
            following = binary(second, self.rng.choice("+-"), step)
            counters.append((second, self.value(1).to(second.type), following.to(second.type)))
        firsts = ", ".join(f"{each.cuda} = {value.cuda}" for each, value, _ in counters)
        steps = ", ".join(f"{each.cuda} = {value.cuda}" for each, _, value in counters)
        self.emit(self.rng.choice([None, None, None, "#pragma unroll 1", "#pragma unroll 2"]))
        self.emit(
            f"for ({counter.type.name_in_cuda} {firsts}; {test.cuda}; {steps}) {{",
            *(f"{each.python} = {value.python}" for each, value, _ in counters),
            f"while {test.python}:",
            " tick()",
        )
        self.block(True, tuple(each for each, _, _ in counters))
        self.emit("}", *(f" {each.python} = {value.python}" for each, _, value in counters))

    def statement(self, in_loop: bool) -> None:
        rng = self.rng
        if rng.random() < 0.15:
            self.define(self.value(2))
        if rng.random() < 0.15 and (in_loop or not self.has_barriers):
            # The optimiser may drop a read that leaves no trace in the result.
            cuda, python = ("break", "break") if in_loop else ("return Sum.store(Out)", "return")
            condition = self.condition()
            self.emit(f"if {condition.cuda} {cuda};", f"if {condition.python}: {python}")
        draw = rng.random() * self.depth
        if draw < 0.45:
            self.loop()
        elif draw < 0.7:
            self.guard(in_loop)
        else:
            self.access()

    def body(self) -> None:
        thread = binary(binary(BLOCK_INDEX, "*", BLOCK_X), "+", THREAD_INDEX)
        self.define(thread.to(self.rng.choice([Type.INT, *Type])))
        for _ in range(self.rng.randint(1, 4)):
            self.statement(False)
            if self.has_barriers and self.rng.random() < 0.4:
                self.emit("__syncthreads();")


def random_kernel(rng: Random, kernel_name: str, first_space: Space) -> Kernel:
    spaces = [first_space, *rng.sample([*Space, *[Space.GLOBAL] * 6], rng.randint(0, 3))]
    arrays: list[Array] = []
    for space in spaces:
        if space == Space.DYNAMIC and any(array.space == space for array in arrays):
            continue
        element = arrays[0].element if arrays and rng.random() < 0.5 else rng.choice(ELEMENTS)
        arrays.append(Array(f"{kernel_name.title()}Array{len(arrays)}", space, element))
    kernel = Kernel(kernel_name, arrays)
    Builder(rng, kernel).body()
    return kernel
