"""Instruction-set levels, whose code runs on every processor of that level or a higher one."""

import platform

# What each level adds, in LLVM's words.
_X86 = {
    "x86-64": "",
    "x86-64-v2": "cx16 popcnt sahf sse3 sse4.1 sse4.2 ssse3",
    "x86-64-v3": "avx avx2 bmi bmi2 f16c fma lzcnt movbe xsave",
    "x86-64-v4": "avx512bw avx512cd avx512dq avx512f avx512vl",
}
LEVELS = _X86 if platform.machine().lower() in ("x86_64", "amd64") else {"generic": ""}


def levels_within(features: str) -> list[str]:
    """The levels, from the highest, that a processor has. `features` reads "+avx,-avx2"."""
    present = set(features.split(","))
    found: list[str] = []
    for level, needed in LEVELS.items():
        if not present.issuperset(f"+{each}" for each in needed.split()):
            break
        found.insert(0, level)
    return found
