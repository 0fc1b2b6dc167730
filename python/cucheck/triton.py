"""Has Triton's kernels compiled with checks, by changing the last two stages of its compiler."""

import contextlib
import dataclasses
import inspect
import re
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any
from urllib.parse import unquote

from cucheck import cache, counts
from cucheck.installation import TRITON_COMPILER, Refusal

Metadata = dict[str, Any]
Stage = Callable[[Any, Metadata], Any]

SIGNATURE = re.compile(r"^\s*tt\.func public @.*", re.M)
POINTER = re.compile(r"\S+ !tt\.ptr<(bf|f|i)(\d+)\w*[,>]")
EMPTY_KERNEL = "define ptx_kernel void @empty() { ret void }"
# Why a kernel has no checks. Triton caches this with the kernel.
REASON = "cucheck_reason"
TYPE_NAMES = {"bf": "bfloat", "f": "float", "i": "int"}


def name_parameters(declarations: list[str]) -> list[str]:
    """Triton's IR escapes the bytes of a name, and gives a tuple's elements all the same one."""
    found = (
        re.search(r'loc\("([^"]+)"', each) or re.match(r"(\w*)", each) for each in declarations
    )
    names = [unquote(each[1].replace("\\", "%")) if each else "" for each in found]
    return [
        f"{name}[{names[:number].count(name)}]" if names.count(name) > 1 else name
        for number, name in enumerate(names)
    ]


def describe_pointers(code: str) -> list[str]:
    """The options that name a kernel's pointer parameters, from its code in Triton's own IR."""
    signature = SIGNATURE.search(code)
    declarations = re.split(r"[( ]%(?=[\w$.-]+: )", signature[0])[1:] if signature else []
    types = (POINTER.match(each) for each in declarations)
    return [
        f"--pointer={number}:{max(int(to[2]) // 8, 1)}:{TYPE_NAMES[to[1]]}{to[2]}:{name}"
        for number, (name, to) in enumerate(zip(name_parameters(declarations), types, strict=True))
        if to
    ]


def add_checks(llvm_ir: str, sample: str, options: list[str]) -> str:
    """Returns PTX for the same GPU, and in the same version, as the PTX `sample`."""
    header = re.search(r"^\.version (\d+)\.(\d+)\n\.target (\w+)", sample, re.M)
    if not header:
        raise Refusal("Triton's PTX has no version")
    done = subprocess.run(
        [
            TRITON_COMPILER,
            *(f"--ptx={header[1]}{header[2]}", f"--gpu={header[3]}"),
            *("--nvptx-short-ptr", "--nvptx-mad-wide-opt", *options),
        ],
        input=llvm_ir,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode != 0:
        raise Refusal(done.stderr.strip().partition("\n")[0] or "the checks could not be added")
    # Triton also leaves this word out, which keeps ptxas from optimising.
    return done.stdout.replace(f"{header[3]}, debug\n", f"{header[3]}\n", 1)


class CheckedStages:
    """Wraps the stages of one compilation. What cannot be checked stays as Triton has made it."""

    def __init__(self, stages: dict[str, Stage], options: list[str], assemble: Stage) -> None:
        self.plain, self.options, self.plain_ptx = dict(stages), options, ""
        self.assemble_in_parallel = assemble
        stages.update(llir=self.make_llir, ptx=self.make_ptx, cubin=self.make_cubin)

    def make_llir(self, code: object, metadata: Metadata) -> Any:
        self.options += describe_pointers(str(code))
        return self.plain["llir"](code, metadata)

    def make_ptx(self, llvm_ir: str, metadata: Metadata) -> str:
        sample = self.plain["ptx"](EMPTY_KERNEL, {})
        with ThreadPoolExecutor(1) as beside:
            checked = beside.submit(add_checks, llvm_ir, sample, self.options)
            self.plain_ptx = str(self.plain["ptx"](llvm_ir, metadata))
        try:
            return checked.result()
        except (OSError, Refusal) as error:
            metadata[REASON] = str(error)
            return self.plain_ptx

    def make_cubin(self, ptx: str, metadata: Metadata) -> Any:
        if self.plain_ptx in ("", ptx):
            return self.plain["cubin"](ptx, metadata)
        from triton.runtime.errors import PTXASError

        with contextlib.suppress(PTXASError):
            return self.assemble_in_parallel(ptx, metadata)
        metadata[REASON] = "ptxas refuses the checked code"
        return self.plain["cubin"](self.plain_ptx, metadata)


def with_threads(options: Any) -> Any:
    """Has ptxas assemble a kernel and its two clones side by side."""
    if not hasattr(options, "ptx_options"):
        return options
    words = f"{options.ptx_options or ''} --split-compile=3"
    return dataclasses.replace(options, ptx_options=words.strip())


def note_reasons(compiled_kernel: Any) -> None:
    initialise = compiled_kernel.__init__

    def initialise_and_note(self: Any, *arguments: Any, **named: Any) -> None:
        initialise(self, *arguments, **named)
        if reason := getattr(self.metadata, REASON, None):
            counts.note_unchecked(self.metadata.name, reason)

    compiled_kernel.__init__ = initialise_and_note


def build_launchers_early(triton: ModuleType) -> None:
    """After a kernel, Triton compiles a launcher for it in C. This builds the two side by side."""
    function = triton.runtime.jit.JITFunction
    compile_kernel = getattr(function, "_do_compile", None)
    if not compile_kernel:
        return
    parameters = inspect.signature(compile_kernel)

    def fill_cache(given: dict[str, Any]) -> None:
        kernel = given["self"]
        source = kernel.ASTSource(kernel, given["signature"], given["constexprs"], given["attrs"])
        # It fails for lack of the kernel's metadata, but only after the build.
        triton.runtime.driver.active.launcher_cls(source, SimpleNamespace())

    def compile_both(*arguments: Any, **named: Any) -> Any:
        given = parameters.bind(*arguments, **named).arguments
        with ThreadPoolExecutor(1) as beside:
            # A launcher for tensor descriptors depends on the compiled kernel.
            if not given.get("warmup") and "tensordesc" not in str(given.get("signature")):
                beside.submit(fill_cache, given)
            return compile_kernel(*arguments, **named)

    function._do_compile = compile_both


def adapt(triton: ModuleType) -> None:
    """Triton's own hook for the stages stays free for the script."""
    found = getattr(getattr(triton, "backends", None), "backends", {}).get("nvidia")
    if not found:
        return
    backend = found.compiler
    add_stages, plain_hash = backend.add_stages, backend.hash
    library = f"--library={Path(triton.__path__[0])}"
    key = cache.fingerprint(TRITON_COMPILER, Path(__file__))

    def add_checked_stages(
        self: object, stages: dict[str, Stage], options: Any, *more: Any
    ) -> None:
        add_stages(self, stages, options, *more)
        threaded: dict[str, Stage] = {}
        add_stages(self, threaded, with_threads(options), *more)
        fuse = f"--fuse={int(options.enable_fp_fusion)}"
        CheckedStages(stages, [library, fuse], threaded["cubin"])

    note_reasons(triton.compiler.CompiledKernel)
    build_launchers_early(triton)
    backend.add_stages = add_checked_stages
    backend.hash = lambda self: f"{plain_hash(self)}-cucheck-{key}"
