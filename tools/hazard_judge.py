"""Has LLVM's hazard recognizer judge what `predraw amdgpu` does to random sequences.

python -m tools.hazard_judge [--sequences N] [--llc PROGRAM] [GPU...]

LLVM first says what padding a sequence needs. Each wait state is then filled with a move that predraw would like to
delete, so the timing hangs on those. If LLVM has nothing to add before predraw, it must have nothing to add after.
"""

import argparse
import random
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from predraw.amdgpu.pipeline import optimize
from tools.hazard_sequences import Line, Machine, move, packed, random_sequence, use

MACHINES = (
    *map(Machine, ("gfx900", "gfx908", "gfx90a", "gfx942", "gfx1100")),
    *(Machine(gpu, 32) for gpu in ("gfx1010", "gfx1030", "gfx1100", "gfx1201")),
)
_FIRST_PADDING_REGISTER = 64
_ADDED = {
    r"S_WAITCNT_DEPCTR (-?\d+)": "s_waitcnt_depctr {}",
    r"S_WAITCNT_VSCNT .*": "s_waitcnt_vscnt null, 0",
    r"\$sgpr_null = S_MOV_B32 0": "s_mov_b32 null, 0",
    r"V_NOP_e32.*": "v_nop",
}
_MARK = "implicit $ttmp0"
"""An operand that only our own lines have, by which LLVM's additions are told from them."""


class Judgement(NamedTuple):
    judged: int
    deleted: int
    folded: int
    faults: list[str]
    """The assembly of each sequence that lost padding."""


def judge(machine: Machine, count: int, seed: int = 0, llc: str = "llc-19") -> Judgement:
    rng = random.Random(f"{machine}{seed}")
    sequences = [random_sequence(rng, machine) for _ in range(count)]
    # A move may start a hazard of its own, which the next round pads.
    sound: list[list[Line]] = []
    for _ in range(4):
        found = list(zip(sequences, _additions(sequences, machine, llc), strict=True))
        sound += [lines for lines, added in found if not any(added)]
        sequences = [_padded(lines, added, rng) for lines, added in found if any(added)]
    results = [optimize(_assembly(lines), machine.gpu, promote=False) for lines in sound]
    after = [list(_read_back(result.text, lines)) for result, lines in zip(results, sound, strict=True)]
    faults = [
        _assembly(lines) for lines, added in zip(sound, _additions(after, machine, llc), strict=True) if any(added)
    ]
    deleted, folded = sum(result.deleted for result in results), sum(result.folded for result in results)
    return Judgement(len(sound), deleted, folded, faults)


def _additions(sequences: Sequence[Sequence[Line]], machine: Machine, llc: str) -> list[list[list[str]]]:
    """For each sequence, what LLVM puts before each line, and then after the last."""
    if not sequences:
        return []
    documents = (
        f"---\nname: k{number}\nbody: |\n  bb.0:\n{''.join(f'    {_marked(line.mir)}{chr(10)}' for line in lines)}...\n"
        for number, lines in enumerate(sequences)
    )
    command = [llc, "-x", "mir", "-mtriple=amdgcn", f"-mcpu={machine.gpu}", f"-mattr=+wavefrontsize{machine.lanes}"]
    command += ["-run-pass", "post-RA-hazard-rec", "-simplify-mir", "-o", "-"]
    output = subprocess.run(command, input="".join(documents), stdout=subprocess.PIPE, text=True, check=True).stdout
    results = []
    for body in re.findall(r"^  bb\.0:\n(.*?)^\.\.\.", output, re.MULTILINE | re.DOTALL):
        added: list[list[str]] = [[]]
        for text in filter(None, map(str.strip, body.splitlines())):
            if _MARK in text:
                added.append([])
            else:
                added[-1].append(text)
        results.append(added)
    return results


def _marked(mir: str) -> str:
    operands, separator, memory = mir.partition(" :: ")
    return f"{operands}, {_MARK}{separator}{memory}"


def _padded(lines: Sequence[Line], added: Sequence[Sequence[str]], rng: random.Random) -> list[Line]:
    padded, registers = [], list[str]()
    first = _FIRST_PADDING_REGISTER + sum(line.assembly.startswith("v_pk_mul_f16 v30") for line in lines)

    def fill(files: str) -> None:
        registers.append(f"{rng.choice(files)}{min(first + len(registers), 100)}")
        padded.append(move(registers[-1]))

    for line, texts in zip([*lines, None], added, strict=True):
        for text in texts:
            if nop := re.fullmatch(r"S_NOP (\d+)", text):
                for _ in range(int(nop[1]) + 1):
                    fill("sv")
            elif "V_MOV_B32" in text:
                fill("v")
            else:
                padded.append(Line(_assembly_of(text), text))
        if line is not None:
            padded.append(line)
    return padded + [use(register) for register in registers]


def _assembly_of(mir: str) -> str:
    for pattern, assembly in _ADDED.items():
        if match := re.fullmatch(pattern, mir):
            return assembly.format(*match.groups())
    raise ValueError(f"LLVM added an instruction that has no translation: {mir}")


def _assembly(lines: Sequence[Line]) -> str:
    return "".join(f"\t{line.assembly}\n" for line in lines) + "\ts_endpgm\n"


def _read_back(text: str, original: Sequence[Line]) -> Iterator[Line]:
    known = {line.assembly: line for line in (*original, Line("s_nop 0", "S_NOP 0"))}
    for assembly in map(str.strip, text.splitlines()[:-1]):
        yield known.get(assembly) or packed(assembly)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpus", nargs="*", metavar="GPU")
    parser.add_argument("--sequences", type=int, default=10_000)
    parser.add_argument("--llc", default="llc-19")
    arguments = parser.parse_args()
    is_sound = True
    for machine in (machine for machine in MACHINES if machine.gpu in (arguments.gpus or [machine.gpu])):
        judged, deleted, folded, faults = judge(machine, arguments.sequences, llc=arguments.llc)
        counts = f"{judged} sequences, {folded} folds, {deleted} deleted moves, {len(faults)} faults"
        print(f"{machine.gpu}, {machine.lanes} lanes: {counts}", *sorted(faults, key=len)[:1], sep="\n", flush=True)
        is_sound &= not faults
    return 0 if is_sound else 1


if __name__ == "__main__":
    sys.exit(main())
