"""What each family of mnemonics does to its operands. A mnemonic that no family matches is not modelled.

Left out on purpose: indexed register access (`movrel`, `gpr_idx`), `s_setvskip`, fork, join and subvector loops, and
the interpolation and LDS-direct loads of pixel shaders, whose waits count the vector instructions before them.
"""

import functools
import re
from enum import Enum, Flag, auto
from typing import NamedTuple


class Unit(Enum):
    SALU = auto()
    VALU = auto()
    SMEM = auto()
    VMEM = auto()
    LDS = auto()
    CONTROL = auto()
    UNKNOWN = auto()


class Result(Enum):
    """What becomes of the first operand. UPDATED is the safe guess: it may be read, and it may be written."""

    NONE = auto()
    REPLACED = auto()
    UPDATED = auto()


class Trait(Flag):
    NONE = 0
    BRANCH = auto()
    NO_FALLTHROUGH = auto()
    # Hands control to code that may read or write any register.
    ESCAPES = auto()
    SECOND_RESULT = auto()
    WRITES_EXEC = auto()
    NARROWS_EXEC = auto()
    COMPARES = auto()
    READS_MASK = auto()
    MATRIX = auto()
    TRANSCENDENTAL = auto()
    CROSSES_LANES = auto()


class Opcode(NamedTuple):
    unit: Unit
    result: Result
    traits: Trait


_WHOLE = r"(dword(x\d+)?|b(32|64|96|128|256|512)|[us](byte|short)|[ui](8|16))"
_ARITHMETIC = (
    "add3?|addc|sub|subb|subrev|subbrev|mul|mullit|mad|madak|madmk|fma|fmaak|fmamk|min3?|max3?|med3|minmax|maxmin"
    "|minimum3?|maximum3?|minimummaximum|maximumminimum|and|or3?|xor3?|xnor|not|xad|bitop3|lshl|lshlrev|lshrrev|ashr"
    "|ashrrev|bfe|bfi|bfm|bfrev|bcnt|mbcnt|ffbh|ffbl|clz|ctz|cls|alignbit|alignbyte|perm|rcp|rsq|sqrt|exp|log|sin|cos"
    "|floor|ceil|trunc|rndne|fract|frexp|ldexp|div|trig|cube(id|sc|tc|ma)|cndmask|mov|readlane|readfirstlane|accvgpr"
)
_SCALAR_ARITHMETIC = (
    r"mov|movk|add|addc|sub|subb|mul|min|max|minimum|maximum|abs|absdiff|cselect|n?and|andn[12]|n?or|orn[12]|xn?or|not"
    r"|lshl[1-4]?|lshr|ashr|bfm|bfe|brev|bcnt[01]|ff[01]|flbit|clz|ctz|cls|sext|pack|wqm|quadmask|bitreplicate|getpc"
    r"|getreg|cvt|ceil|floor|trunc|rndne|fmaak|fmamk"
)
# The first match decides.
_FAMILIES = (
    (Unit.UNKNOWN, Result.UPDATED, r".*(bvh_stack|_fork|_join|_gs_reg_).*|s_mov_regrd.*|ds_(param|direct)_load"),
    (Unit.CONTROL, Result.NONE, r"s_(branch|cbranch_\w+|endpgm\w*|code_end|setpc_b64|trap|nop|clause|delay_alu)"),
    (Unit.CONTROL, Result.NONE, r"s_(wait\w+|barrier(_signal\w*|_wait)?|sleep|wakeup|setprio|sendmsg(halt)?|version)"),
    (Unit.CONTROL, Result.NONE, r"s_(inst_prefetch|set_inst_prefetch_distance|(denorm|round)_mode|setreg\w+)"),
    (Unit.CONTROL, Result.NONE, r"s_(icache_inv|(inc|dec)perflevel|ttracedata\w*)"),
    (Unit.CONTROL, Result.UPDATED, r"s_(swappc_b64|call_b64|sendmsg_rtn_b\d+)"),
    (Unit.SMEM, Result.REPLACED, rf"s_(buffer_)?load_{_WHOLE}"),
    (Unit.SMEM, Result.UPDATED, r"s_((buffer_|scratch_)?(load|store|atomic)_\w+|mem(real)?time|(dcache|gl1)_\w+)"),
    (Unit.SALU, Result.NONE, r"s_(cmpk?|bitcmp[01])_\w+"),
    (Unit.SALU, Result.UPDATED, r"s_(cmovk?|addk|mulk|bitset[01]|fmac)_\w+"),
    (Unit.SALU, Result.UPDATED, rf"s_({_SCALAR_ARITHMETIC})_\w*f16\w*"),
    (Unit.SALU, Result.REPLACED, rf"s_({_SCALAR_ARITHMETIC})_\w+"),
    (Unit.VMEM, Result.REPLACED, rf"(global|flat|scratch|buffer)_load_{_WHOLE}"),
    (Unit.VMEM, Result.NONE, r"(global|flat|scratch|t?buffer|image)_store\w*|exp|export"),
    (Unit.VMEM, Result.UPDATED, r"(global|flat|scratch|t?buffer)_(load|atomic|wb|inv|gl[01])\w*"),
    (Unit.VMEM, Result.UPDATED, r"image_(load|sample|gather4|get|atomic|msaa)\w*"),
    (Unit.LDS, Result.REPLACED, rf"ds_(read2?(st64)?|load(_2addr(_stride64)?)?)_{_WHOLE}"),
    (Unit.LDS, Result.NONE, r"ds_(write2?(st64)?|store)_\w+"),
    (Unit.LDS, Result.UPDATED, r"ds_\w+"),
    (Unit.VALU, Result.NONE, r"v_nop"),
    (Unit.VALU, Result.REPLACED, r"v_cmpx?_\w+|v_pk_(add|sub|mul|fma_|mad|min|max|lshl|lshr|ashr|mov)\w+"),
    (Unit.VALU, Result.REPLACED, r"v_(cvt_[fiu](32|64)_\w+|pack_b32_f16|(fma|mad)_mix_f32|dot[248]_[fiu]32_\w+)"),
    # A result of 16 bits or fewer may leave the rest of its register as it was.
    (Unit.VALU, Result.REPLACED, rf"v_({_ARITHMETIC})(_[a-z]+|_dx9)*(_[fiub](24|32|64))+"),
    (Unit.VALU, Result.UPDATED, rf"v_({_ARITHMETIC}|cvt|mac|fmac|pk_fmac|dot\d(c|acc)?|lerp|m?q?sad|sat|prng)_\w+"),
    (Unit.VALU, Result.UPDATED, r"v_(writelane|swap|permlane\w*|mfma|smfmac|wmma|swmmac|accvgpr|s)_\w+"),
)
_TRAITS = (
    (Trait.BRANCH, r"s_(branch|cbranch_\w+)"),
    (Trait.NO_FALLTHROUGH, r"s_(branch|endpgm\w*|code_end|setpc_b64)"),
    (Trait.ESCAPES, r"s_(setpc_b64|swappc_b64|call_b64|trap)"),
    (Trait.SECOND_RESULT, r"v_(\w+_co_\w+|(addc|subb|subbrev)_u32|div_scale_\w+|mad_[iu]64_[iu]32|\w*swap_b\d+)"),
    (Trait.WRITES_EXEC, r"v_cmpx_\w+|s_\w+_(save|wr)exec_b\d+"),
    (Trait.NARROWS_EXEC, r"v_cmpx_\w+|s_(and|andn1|and_not0)_(save|wr)exec_b\d+"),
    (Trait.COMPARES, r"v_cmpx?_\w+"),
    (Trait.READS_MASK, r"v_(cndmask|addc|subb|subbrev|\w+_co_ci|div_fmas)_\w+"),
    (Trait.MATRIX, r"v_(mfma|smfmac|wmma|swmmac)_\w+"),
    (Trait.TRANSCENDENTAL, r"v_(s_)?(rcp|rsq|sqrt|exp|log|sin|cos)_\w+"),
    (Trait.CROSSES_LANES, r"v_(read|readfirst|write|perm)lane\w+"),
)


@functools.lru_cache(maxsize=1 << 12)
def describe(name: str) -> Opcode:
    """The facts about a mnemonic that has no encoding suffix."""
    traits = Trait.NONE
    # No real mnemonic is this long, and the patterns are not linear in the length.
    if len(name) < 64:
        for trait, pattern in _TRAITS:
            if re.fullmatch(pattern, name):
                traits |= trait
        for unit, result, pattern in _FAMILIES:
            if re.fullmatch(pattern, name):
                return Opcode(unit, result, traits)
    return Opcode(Unit.UNKNOWN, Result.UPDATED, traits)
