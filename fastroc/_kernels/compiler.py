"""Compile kernels with less work than Numba does by default. This may fail to import.

Numba optimises a function three times, and makes machine code for each helper that it then copies
into the callers. Here only a kernel that Python calls is optimised, once, and turned into code.
"""

import functools
import gc
import sys
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core import codegen, compiler, registry

# Kernels have no closures, array expressions, literal dispatch or unrolled tuples.
_IDLE_PASSES = {
    "InlineClosureLikes",
    "NopythonRewrites",
    "MakeFunctionToJitFunction",
    "InlineInlinables",
    "FindLiterallyCalls",
    "LiteralUnroll",
    "LiteralPropagationSubPipelinePass",
    "InlineOverloads",
    "WithLifting",
}


# Naming them here makes the import fail, rather than a kernel, if Numba drops one.
_NEEDED = (
    codegen.JITCPUCodegen._module_pass_manager,
    codegen.JITCPUCodegen._pass_builder,
    llvm.ModulePassManager.add_global_dead_code_eliminate_pass,
    llvm.create_new_module_pass_manager,
)


class _KernelLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self.codegen._data_layout

    def _optimize_final_module(self) -> None:
        manager, builder = self.codegen._module_pass_manager()
        manager.run(self._final_module, builder)


class _HelperLibrary(_KernelLibrary):
    def _optimize_final_module(self) -> None:
        """Keep a copy for callers to link, and leave nothing to make code for."""
        self._shared_module = self._final_module.clone()
        for shared, own in zip(
            self._shared_module.functions, self._final_module.functions, strict=True
        ):
            if not own.is_declaration:
                shared.linkage, own.linkage = llvm.Linkage.linkonce_odr, llvm.Linkage.internal
        manager = llvm.create_new_module_pass_manager()
        manager.add_global_dead_code_eliminate_pass()
        manager.run(self._final_module, self.codegen._pass_builder())


@functools.cache
def _announce() -> None:
    """Say once, where somebody is watching, why a first call is slow."""
    if "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty()):
        print("fastroc is compiling. This happens once for each kind of analysis.", file=sys.stderr)


class _Compiler(compiler.Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [each for each in pipeline.passes if each[0].__name__ not in _IDLE_PASSES]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        kind = _HelperLibrary if self.state.flags.no_cpython_wrapper else _KernelLibrary
        _announce()
        self.state.library = kind(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        # Compiling makes many objects that last, which the collector would search again and again.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()


class _Helper(registry.CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, args: Any, keywords: Any) -> Any:
        """One variant serves every constant argument."""
        return super().get_call_template(tuple(map(numba.types.unliteral, args)), keywords)


class Kernel(registry.CPUDispatcher):  # type: ignore[misc]
    """Other kernels call its `_helper`, which Python cannot."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        options = options | {"nopython": True, "no_cfunc_wrapper": True}
        super().__init__(function, targetoptions=options, pipeline_class=_Compiler)

    @functools.cached_property
    def _helper(self) -> Any:
        options = self.targetoptions | {"no_cpython_wrapper": True}
        return _Helper(self.py_func, targetoptions=options, pipeline_class=_Compiler)

    @property
    def _numba_type_(self) -> Any:
        return numba.types.Dispatcher(self._helper)
