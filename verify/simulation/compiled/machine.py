"""Turns LLVM's text into machine code for this processor, and machine code into the address of a function."""

from functools import cache
from typing import Any

import llvmlite.binding as llvm

#: The name of the one function in a module.
ENTRY = "advance"


@cache
def processor() -> tuple[str, str, str]:
    """All that machine code depends on beside its source: LLVM's version, the processor's name and its features."""
    return str(llvm.llvm_version_info), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def _target() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.initialize_native_asmparser()
    _, name, features = processor()
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(name, features, opt=2, jit=True)


def machine_code(text: str, unroll: bool) -> bytes:
    target, module = _target(), llvm.parse_assembly(text)
    module.triple, module.data_layout = target.triple, str(target.target_data)
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_vectorization = options.slp_vectorization = False  # the code is in vectors already
    options.loop_unrolling = unroll
    builder = llvm.create_pass_builder(target, options)
    builder.getModulePassManager().run(module, builder)
    return target.emit_object(module)


def loaded(code: bytes) -> tuple[int, Any]:
    """The function's address, which is valid while the second value lives."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine.get_function_address(ENTRY), engine
