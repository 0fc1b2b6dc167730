"""Writes kernels as a CUDA program, and launches as that program's input."""

from collections import defaultdict
from pathlib import Path

from expressions import ARGUMENTS, TABLE
from model import PER_BLOCK, PER_THREAD, Array, Kernel, Launch, Site, Space

ACTIONS = {
    "read": "Sum.add({0});",
    "write": "{0} = Sum.next<{element}>();",
    "update": "{0} = Sum.mix({0});",
    "atomic": "atomicAdd(&{0}, Sum.Bits);",
}


def biased(index: str, bias: int) -> str:
    return f"{index} {'+' if bias > 0 else '-'} {abs(bias)}" if bias else index


def pointer(array: Array) -> str:
    member = {
        Space.EMBEDDED: ".Data",
        Space.LOADED: "[0]",
        Space.BIASED: ".Data",
        Space.BIASED_LOADED: "[0]",
        Space.BIASED_BY_KERNEL: "[0]",
        Space.GLOBAL_MEMBER: "->Items",
        Space.SHARED_MEMBER: ".Items",
        Space.LOCAL_MEMBER: ".Items",
    }
    return array.name + member.get(array.space, "")


def access(site: Site) -> tuple[str, list[str]]:
    """The site's statement, and its helper. The line that would be reported names the site."""
    first = site.arrays[0]
    base, index = pointer(first), biased(site.index.cuda, first.bias)
    if site.choice:
        second = site.arrays[1]
        base = f"({site.choice.cuda} ? +{base} : +{pointer(second)})"
        if first.bias != second.bias:
            index = f"{site.index.cuda} + ({site.choice.cuda} ? {first.bias} : {second.bias})"
    step, trips = (site.walk[0], site.walk[1].cuda) if site.walk else (0, "0")

    def statement(base: str, index: str, trips: str) -> str:
        place = "*P" if site.walk else f"{base}[{index}]"
        text = ACTIONS[site.action].format(place, element=first.element)
        if site.walk:
            ends = f"*P = {base} + ({index}), *End = P + {trips} * {step}"
            text = f"for (auto {ends}; P != End; P += {step}) {text}"
        return f"{text} // {site.name}"

    if not site.helper:
        return statement(base, index, trips), []
    parameters = f"Digest &Sum, {first.element} *Data, {site.index.type.name_in_cuda} At, int Trips"
    return f"{site.name}(Sum, {base}, {index}, {trips});", [
        f"__device__ {site.helper} void {site.name}({parameters}) {{",
        f"  {statement('Data', 'At', 'Trips')}",
        "}",
    ]


def provide(array: Array, number: int, parts: dict[str, list[str]]) -> None:
    """Adds what the array needs to the parts of the kernel and of its launcher."""
    name, element, count = array.name, array.element, str(len(array.indices))
    holder = f"Holder<{element}, {count}>"
    buffer = f"L.buffer<{element}>(L.Counts[{number}], L.Unwritten != {number})"
    offset = f"L.Offsets[{number}]"

    def parameter(declaration: str, argument: str) -> None:
        parts["parameters"].append(declaration)
        parts["host"].append(f"auto Argument{number} = {argument};")
        parts["arguments"].append(f"Argument{number}")

    match array.space:
        case Space.GLOBAL:
            parameter(f"{element} *{'__restrict__ ' * (number % 2)}{name}", buffer)
        case Space.INTERIOR:
            parameter(f"{element} *{name}", f"{buffer} + {offset}")
        case Space.EMBEDDED | Space.BIASED:
            parameter(f"View<{element}> {name}", f"viewOf({buffer}, {offset})")
        case Space.LOADED | Space.BIASED_LOADED:
            parameter(f"{element} **{name}", f"L.input(std::vector{{{buffer} + {offset}}})")
        case Space.BIASED_BY_KERNEL:
            parameter(f"{element} **{name}", f"L.tableByKernel({buffer}, {offset})")
        case Space.GLOBAL_MEMBER:
            parameter(f"{holder} *{name}", f"L.buffer<{holder}>(1)")
        case Space.DEVICE | Space.CONSTANT:
            parts["globals"].append(f"__{array.space.name.lower()}__ {element} {name}[{count}];")
            parts["host"].append(f"L.symbol({name});")
        case Space.SHARED | Space.LOCAL:
            shared = "__shared__ " * (array.space == Space.SHARED)
            parts["before"].append(f"{shared}{element} {name}[{count}];")
        case Space.SHARED_MEMBER | Space.LOCAL_MEMBER:
            shared = "__shared__ " * (array.space == Space.SHARED_MEMBER)
            parts["before"].append(f"{shared}{holder} {name};")
            # An overrun of the member reads these, and is to get no second report for that.
            fill = "fillTogether" if shared else "fillAlone"
            parts["before"] += [f"{fill}(&{name}.{side}, 1);" for side in ("Before", "After")]
        case Space.DYNAMIC:
            count = f"Count{number}"
            parameter(f"int {count}", f"L.Counts[{number}]")
            parts["before"].append(f"extern __shared__ {element} {name}[];")
            parts["host"].append(f"L.SharedBytes = Argument{number} * sizeof({element});")
        case Space.HEAP:
            count = f"Count{number}"
            parameter(f"int {count}", f"L.Counts[{number}]")
            parts["before"].append(f"HeapBlock<{element}> Block{number}({count});")
            parts["before"].append(f"{element} *{name} = Block{number}.Data;")
    if array.space in PER_THREAD:
        parts["before"].append(f"fillAlone({pointer(array)}, {count});")
    if array.space in PER_BLOCK:
        parts["before"].append(f"fillTogether({pointer(array)}, {count});")
        parts["after"].append(f"addTogether(Sum, {pointer(array)}, {count});")


def kernel_lines(kernel: Kernel) -> list[str]:
    parts: dict[str, list[str]] = defaultdict(list)
    for number, array in enumerate(kernel.arrays):
        provide(array, number, parts)
    body = []
    for depth, line in kernel.cuda:
        text, helper = access(line) if isinstance(line, Site) else (line, [])
        parts["globals"] += helper
        body.append("  " * depth + text)
    parameters = [f"{each.type.name_in_cuda} {each.cuda}" for each in ARGUMENTS]
    parameters = ["unsigned *Out", "const int *Table", *parameters, *parts["parameters"]]
    arguments = ["Out", "Table", *(f"L.{each.cuda}" for each in ARGUMENTS), *parts["arguments"]]
    shape = "<<<L.Grid, L.Block, L.SharedBytes, L.Stream>>>"
    return [
        *parts["globals"],
        f"__global__ void {kernel.name}({', '.join(parameters)}) {{",
        *(f"  {line}" for line in ["Digest Sum;", *parts["before"]]),
        *body,
        *(f"  {line}" for line in [*parts["after"], "Sum.store(Out);"]),
        "}",
        f"void {kernel.name}Launcher(Launch &L) {{",
        "  unsigned *Out = L.output();",
        f"  const int *Table = L.input(std::vector{{{', '.join(map(str, TABLE))}}});",
        *(f"  {line}" for line in parts["host"]),
        f"  L.run([&] {{ {kernel.name}{shape}({', '.join(arguments)}); }});",
        "}",
        "",
    ]


def program(kernels: list[Kernel]) -> str:
    launchers = ", ".join(f'{{"{each.name}", {each.name}Launcher}}' for each in kernels)
    return "\n".join(
        [
            Path(__file__).with_name("Harness.h").read_text(),
            *(line for kernel in kernels for line in kernel_lines(kernel)),
            f"int main() {{ runLaunches({{{launchers}}}); }}",
            "",
        ]
    )


def command(kernel: Kernel, launch: Launch, in_graph: bool = False) -> str:
    """A line of input, as runLaunches reads it."""
    unwritten = kernel.arrays.index(launch.unwritten) if launch.unwritten else -1
    numbers = [int(in_graph), unwritten, *launch.shape, *launch.arguments, len(kernel.arrays)]
    for array in kernel.arrays:
        indices = launch.indices(array)
        numbers += [len(indices), -indices.start - array.bias]
    return f"{kernel.name} {' '.join(map(str, numbers))}\n"
