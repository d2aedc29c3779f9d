"""A judge of equivalence that shares nothing with the optimizer.

LLVM assembles the text. Packed operands are decoded from the bytes, and the rest comes from LLVM's disassembly. A small
machine with four lanes then runs the code. Moves and mask logic are real. Every other instruction logs the values that
it reads and writes a hash of them, so two programs agree only if all their instructions saw the same values.
"""

import functools
import random
import re
import struct
import subprocess
import tempfile
import zlib
from typing import NamedTuple

LANES = range(4)
WORD = 0xFFFFFFFF
FLOATS = dict(enumerate([0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.15915494309189532], 240))
LOGIC = {"and": int.__and__, "or": int.__or__, "xor": int.__xor__, "andn2": lambda a, b: a & ~b}
LOGIC["and_not1"] = LOGIC["andn2"]
PACKED = re.compile(r"v_pk_(?!fmac|mov)\w+|v_dot2_(f32_f16|i32_i16|u32_u16)")
NO_RESULT = re.compile(r"s_(cmp|bitcmp|wait|nop|clause|delay|barrier|sendmsg|set|denorm|inst)|store|ds_write|v_cmpx")
KEEPS_RESULT = re.compile(r"mac|dot\dc|acc_|_d16|mixlo|mixhi|writelane|cmov|addk|mulk|_dpp|_sdwa|atomic|^v_(?!pk).*16$")
TWO_RESULTS = re.compile(r"v_\w+_co_|v_div_scale|v_mad_[iu]64")


class Decoded(NamedTuple):
    address: int
    text: str
    words: list


def run(command, data=None):
    done = subprocess.run(command, input=data, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()[:3000]
    return done.stdout


@functools.cache
def disassemble(text, gpu):
    """Each function's instructions, without the padding after it."""
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/code.o"
        target = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={gpu}"]
        run(["llvm-mc-19", *target, "-filetype=obj", "-o", path], text.encode())
        listing = run(["llvm-objdump-19", "-d", f"--mcpu={gpu}", path]).decode()
    functions = {}
    for line in listing.splitlines():
        if label := re.fullmatch(r"\w+ <(.+)>:", line):
            code = functions[label[1]] = []
        elif found := re.match(r"\t(.*?)\s*// (\w+):((?: [0-9A-F]{8})+)", line):
            code.append(Decoded(int(found[2], 16), found[1], [int(word, 16) for word in found[3].split()]))
    for code in functions.values():
        while code and code[-1].text in ("s_nop 0", "s_code_end"):
            code.pop()
    return functions


def code_bytes(text, gpu):
    return sum(4 * len(each.words) for code in disassemble(text, gpu).values() for each in code)


def bits(number, code):
    return int.from_bytes(struct.pack(f"<{code}", number), "little")


def packed_sources(instruction, register):
    """The (low, high) pair of each source, from the VOP3P encoding. `register` gives the word for a source code."""
    name, (first, second, *literal) = instruction.text.split()[0], instruction.words
    wide, is_float = name.endswith("f32"), name.endswith(("f16", "f32"))
    pairs = []
    for source in range(3 if re.search("fma|mad|dot|3_f", name) else 2):
        code = second >> 9 * source & 0x1FF
        if code < 128 or code > 255:
            low, high = register(code), register(code + 1) if wide else None
        elif code in FLOATS:
            low, high = bits(FLOATS[code], "e" if name.endswith("f16") else "f"), "undefined"
        else:
            low, high = literal[0] if code == 255 else (code - 128 if code <= 192 else 192 - code) & WORD, "undefined"
        halves = (low, high) if wide else (low & 0xFFFF, low >> 16)
        pick_high = (first >> 14 if source == 2 else second >> 27 + source) & 1
        picked = halves[first >> 11 + source & 1], halves[pick_high]
        negated = second >> 29 + source & 1, first >> 8 + source & 1
        sign = 1 << (31 if wide else 15)
        pairs.append(
            tuple(
                half if not flip else half ^ sign if is_float else ("negated", half)
                for half, flip in zip(picked, negated, strict=True)
            )
        )
    return pairs


def digest(*things):
    return zlib.crc32(repr(things).encode())


@functools.cache
def registers(operand):
    """(file, number) for each register that an operand names."""
    if found := re.fullmatch(r"[-|]*([sva])\[?(\d+)(?::(\d+))?\]?\|?", operand):
        return [(found[1], number) for number in range(int(found[2]), int(found[3] or found[2]) + 1)]
    if found := re.fullmatch(r"(vcc|exec)(_lo|_hi)?", operand):
        first = 106 if found[1] == "vcc" else 126
        return [("s", first + half) for half in {None: (0, 1), "_lo": (0,), "_hi": (1,)}[found[2]]]
    return []


class Machine:
    def __init__(self):
        self.state, self.log = {("s", 126): 0b1111}, []

    def get(self, register, lane):
        key = register if register[0] == "s" else (*register, lane)
        return self.state[key] if key in self.state else digest(key)

    def active(self):
        return [lane for lane in LANES if self.state["s", 126] >> lane & 1]

    def put(self, operand, words_in_lane):
        for position, register in enumerate(registers(operand)):
            for lane in [0] if register[0] == "s" else self.active():
                self.state[register if register[0] == "s" else (*register, lane)] = words_in_lane[lane][position]

    def value(self, operand, name, lane):
        if named := registers(operand):
            return [self.get(register, lane) for register in named]
        if re.fullmatch(r"-?\d+\.\d+", operand):
            whole = bits(float(operand), "d" if name.endswith("64") else "f")
        elif re.fullmatch(r"-?\d+|0x\w+", operand):
            whole = int(operand, 0) << 32 * (name.endswith("f64") and "x" in operand)
        else:
            return [operand]
        return [whole & WORD, whole >> 32 & WORD][: 1 + name.endswith("64")]

    def step(self, instruction):
        for text in instruction.text.split(" :: "):
            name, _, rest = text.replace("v_dual_", "v_").partition(" ")
            name = re.sub("_e(32|64)$", "", name)
            operands = rest.split(", ")
            operands[-1], _, modifiers = operands[-1].partition(" ")
            self.execute(instruction, name, operands, modifiers)

    def execute(self, instruction, name, operands, modifiers):
        values = [[self.value(operand, name, lane) for operand in operands] for lane in LANES]
        if re.fullmatch(r"[sv]_(mov_b32|mov_b64|movk_i32|brev_b32|bfrev_b32|not_b32)", name):
            convert = {
                "movk": lambda word: word | 0xFFFF0000 * (word >> 15 & 1),
                "rev_": lambda word: int(f"{word:032b}"[::-1], 2),
                "not_": lambda word: word ^ WORD,
            }
            change = next((function for key, function in convert.items() if key in name), lambda word: word)
            moved = [[change(word) if isinstance(word, int) else digest(word) for word in lane[1]] for lane in values]
            return self.put(operands[0], [words * 2 for words in moved])
        if (logic := re.fullmatch(r"s_(\w+?)(_saveexec)?_b(32|64)", name)) and logic[1] in LOGIC:
            mask = self.value("exec" if logic[3] == "64" else "exec_lo", name, 0)
            result = [*map(LOGIC[logic[1]], values[0][1], mask if logic[2] else values[0][2])]
            self.put(operands[0], [mask if logic[2] else result])
            if logic[2]:
                self.put("exec" if logic[3] == "64" else "exec_lo", [result])
            return self.log.append((name, result))
        results = 0 if NO_RESULT.search(name) else 2 if TWO_RESULTS.match(name) else 1
        seen = [lane[0 if KEEPS_RESULT.search(name) else results :] for lane in values]
        if PACKED.fullmatch(name):
            modifiers = "clamp" in modifiers
            for lane in LANES:
                seen[lane] = packed_sources(
                    instruction,
                    lambda code, lane=lane: self.get(("v", code - 256) if code > 255 else ("s", code), lane),
                )
        lanes = [0] if name.startswith("s_") else LANES if re.search("lane|_dpp", name) else self.active()
        self.log.append((name, modifiers, [seen[lane] for lane in lanes]))
        outcome = digest(self.log[-1])
        for operand in operands[:results]:
            self.put(
                operand, [[digest(outcome, lane, word) for word in range(len(registers(operand)))] for lane in LANES]
            )
        if name.startswith("v_cmpx"):
            self.state["s", 126] &= outcome
        return None


def trace(code, seed, start=0):
    """What a function computes along one path. Conditional branches go as the seed says."""
    machine, choices = Machine(), random.Random(seed)
    index_at = {each.address: index for index, each in enumerate(code)}
    index, branches = index_at[code[0].address + start], 0
    while index < len(code) and branches < 24 and code[index].text != "s_endpgm":
        instruction = code[index]
        index += 1
        if instruction.text.startswith(("s_branch", "s_cbranch")):
            branches += 1
            if instruction.text.startswith("s_branch") or choices.random() < 0.5:
                index = index_at[instruction.address + 4 + 4 * ((instruction.words[0] & 0xFFFF ^ 0x8000) - 0x8000)]
        elif instruction.text.startswith(("s_setpc", "s_swappc")):
            machine.log.append(dict(machine.state))
            if instruction.text.startswith("s_setpc"):
                break
            machine.state = {("s", 126): 0b1111} | {("s", number): digest(number, branches) for number in range(106)}
        elif instruction.text != "s_nop 0":  # The padding before an aligned loop changes with the code's size.
            machine.step(instruction)
    return machine.log


def assert_equivalent(before, after, gpu, paths=3, start=0):
    old, new = disassemble(before, gpu), disassemble(after, gpu)
    assert list(old) == list(new)
    for name in old:
        for seed in range(paths if old[name] != new[name] else 0):
            expected, found = trace(old[name], seed, start), trace(new[name], seed, start)
            assert len(found) == len(expected), name
            for wanted, got in zip(expected, found, strict=True):
                assert got == wanted, name
