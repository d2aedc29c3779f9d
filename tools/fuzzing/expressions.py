"""Random expressions, free of side effects and of undefined behaviour whatever the inputs hold.

Floats are of two kinds. A tame one is a multiple of 1/4 in [-8, 8], so a short sum of products of three has no rounding
error however it is grouped or fused. Only tame floats decide branches or become integers, and so a correct optimizer
never changes an integer result. Loose floats round, and go straight to a float output, where a tolerance applies.

Fragile forms have no rounding error as they are written, but would have after a rewrite that only `--fast-math` allows.
"""

import re

from tools.fuzzing.scope import Scope

TYPES = ("uint", "uint", "uint", "float", "float", "vec4", "bool", "uvec2")
_EDGES = (0, 1, 2, 3, 4, 7, 8, 31, 32, 255, 256, 0xFFFF, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF)

# A form names its operands: U any uint, F and V a tame float and vec4, M a tame matrix, B a bool, W a uvec2, D a
# uniform uint, K a uniform index that may be far out of range, and C a component.
# An operand with a digit is written once and repeated.
_FORMS = {
    "uint": (
        "($U + $U)", "($U - $U)", "($U * $U)", "($U ^ $U)", "($U & $U)", "($U | $U)", "(~$U)", "($U + $D * $D)",
        "($U << ($U & 31u))", "($U >> ($U & 31u))", "uint(int($U) >> ($U & 31u))", "min($U, $U)", "max($U, $U)",
        "uint(max(int($U), int($U)))", "uint(bitCount($U))", "uint(findMSB($U))", "bitfieldReverse($U)",
        "bitfieldExtract($U, int($U & 15u), int($U & 15u))", "($B ? $U : $U)", "uint($B)", "$W.x", "$W[$K & 1u]",
        "uint(int($F * 4.0))", "uint(int(dot($V, $V) * 16.0))", "($U / max($D, 1u))", "($U % ($D | 1u))",
        "($U / ($D | 0x80000000u))", "($U / (1u << ($D & 31u)))", "($D1 == 0u ? $U : $U / $D1)",
        "(($D1 & 3u) != 0u ? $U % ($D1 & 3u) : $U)", "($U1 / ($D1 | 1u) + $U1 % ($D1 | 1u))",
        "uint(int($U) / (int($D & 0xFFFFu) + 1))", "uint(int($U) / (-2 - int($D & 0xFFu)))",
        "uint(int($U >> 1) % (int($D & 0xFFu) + 1))", "(uvec2($U, $U) / max(uvec2($D, $D), 1u)).y",
        "($K1 < 8u ? u.i[$K1].$C : $U)", "u.i[$U & 7u].$C", "u.i[$D & 7u][$D & 3u]",
    ),
    "float": (
        "tame($F + $F)", "tame($F - $F + $F)", "tame($F * $F)", "tame($F * $F * $F)", "tame(fma($F, $F, $F))",
        "tame($F * 1.25 + 2.75)", "(-$F)", "abs($F)", "min($F, $F)", "max($F, $F)", "floor($F)", "fract($F)",
        "step($F, $F)", "($B ? $F : $F)", "float($U & 7u)", "$V.$C", "$V[$U & 3u]", "tame(dot($V, $V))",
    ),
    "vec4": (
        "tame($V + $V)", "tame($V * $V + $V)", "tame($V * $F)", "$V.$C$C$C$C", "vec4($F, $V.$C$C, $F)", "vec4($F)",
        "max($V, $V)", "($B ? $V : $V)", "mix($V, $V, lessThan($V, $V))", "tame($M * $V)", "tame($V * $M)",
        "tame($M * ($M * $V))", "tame(($V * $M) * $M)", "tame($M * $M * $V)", "transpose($M)[$U & 3u]",
    ),
    "bool": (
        "($U < $U)", "(($U & 1u) == 0u)", "(($U & 3u) != 0u)", "($U % 5u < 2u)", "(int($U) >= int($U))", "($F < $F)",
        "($F >= $F)", "($B && $B)", "($B || $B)", "(!$B)", "($B != $B)", "any(lessThan($V, $V))",
    ),
    "uvec2": ("uvec2($U, $U)", "($W + $W)", "($W * $U)", "$W.yx", "($B ? $W : $W)"),
}  # fmt: skip
# R is a raw float from the uniforms, Q a raw vec4, N a raw matrix, and L a literal that is no GPU's free immediate.
_LOOSE_FORMS = (
    "$N * ($N * ($N * $V))", "(($V * $N) * $N) * $N", "$N * $N * $V", "$N * ($N1 * $V1) + $N1 * $V1",
    "transpose($N) * ($N * $V)", "$V / (abs($R) + 0.5)", "$V / (abs($Q) + 1.0) + $Q / (abs($F) + 1.0)",
    "$V * cos(clamp($R, -3.0, 3.0)) + sin(clamp($Q, -3.0, 3.0))", "$R * $V * $R * $Q", "$Q + $V + $Q - $V + $R",
    "normalize(abs($Q) + 0.1) * $F", "sqrt(abs($Q)) * $V + exp2(clamp($R, -4.0, 4.0))",
    "mix($Q, $Q, 0.3) * $V", "vec4(cross($Q.xyz, $Q.xyz), length($Q)) * $F",
    "((0.37 * $V1 + 1.91) * $V1 - 0.613) * $V1 + 0.0417", "smoothstep(-1.0, 1.5, $Q) * $V",
    "($V - $Q) * $R + $Q", "($N * vec4($V.xyz, 1.0) + $Q) * 0.7071", "vec4(mat3($N * $N) * $V.xyz, $F * $R * 1.7)",
    "vec4(dot($V * $R, $Q), dot($N * $V, $Q), -$R * $F, $F / (abs($R) + 0.25) / 3.3)",
    "($B ? $Q * $R : $Q + $R) * $V", "pow(abs($Q) + 0.5, vec4(2.2)) * $V", "$V * $L + $V.yzwx * $L - $L",
    "max($V1 * $L1, -$L1) + $V1.wzyx * $L1",
)  # fmt: skip
# H is a uniform float of at least 2 ** 23, so that a fraction is lost beside it, and G is its negative. Nothing in the
# code shows which sign it has. E is a uniform whole number up to 256, S a small one that varies, and Z their product.
_FRAGILE_FORMS = (
    "uint(int((($H + $S - $H) + ($F - tame($R))) * 4.0))", "uint(int((($H + $S + $G) + $F + tame($R)) * 4.0))",
    "uint(int((float(int($H) + int($S)) - $H - tame($R)) * 4.0))",
    "uint(int(dot((vec4(ivec4($H) + int($S)) + $G) + ($V - tame($Q)), vec4(4.0))))",
    "uint(floor($Z / $E))", "uint(mod($Z, $E))", "uint($Z / $E)", "uint(fract($Z / $E) * 8.0)",
    "uint($Z / $E >= $S)", "cell(ratio($Z, $E))", "cell(-max($B ? $Z / $E : 1.0, 0.5) * 2.0 + 32.0)",
    "uvec2(vec2($Z, $E) / $E).x", "uint(step($S, float[2]($Z / $E, 0.0)[$U & 1u]))",
)  # fmt: skip
_OPERANDS = {"U": "uint", "F": "float", "V": "vec4", "B": "bool", "W": "uvec2"}


def expression(scope: Scope, type: str, *, uniform: bool = False, depth: int = 2) -> str:
    shader = scope.shader
    uniform = uniform or scope.uniform or shader.chance(0.15)
    if depth <= 0 or shader.chance(0.15):
        return _leaf(scope, type, uniform)
    if type == "uint" and scope.tables and shader.chance(0.25):
        return shader.random.choice(scope.tables)(expression(scope, "uint", uniform=uniform, depth=depth - 1))
    return _fill(scope, shader.random.choice(_FORMS[type]), uniform, depth - 1)


def loose_vector(scope: Scope) -> str:
    return _fill(scope, scope.shader.random.choice(_LOOSE_FORMS), False, 0)


def fragile_uint(scope: Scope) -> str:
    """A cancelling sum or a whole-number quotient."""
    uniform, small = expression(scope, "uint", uniform=True, depth=0), f"((seed + {_leaf(scope, 'uint', False)}) & 7u)"
    large, divisor = f"((int({uniform} & 127u) + 128) << 16)", f"(({uniform} & 255u) + 1u)"
    parts = {"H": large, "G": f"-{large}", "E": divisor, "S": small, "Z": f"{divisor} * {small}"}
    form = re.sub(r"\$([HGESZ])", lambda match: f"float({parts[match[1]]})", scope.shader.random.choice(_FRAGILE_FORMS))
    return _fill(scope, form, False, 0)


def as_uint(variable: str, type: str) -> str:
    """An expression that shows every bit of a value, but for the sign of a zero."""
    return {
        "uint": "{0}",
        "bool": "uint({0})",
        "float": "uint(int({0} * 4.0))",
        "uvec2": "({0}.x * 5u + {0}.y)",
        "vec4": "uint(int(dot({0}, vec4(4.0, 52.0, 412.0, 4036.0))))",
    }[type].format(variable)


def literal(scope: Scope, type: str) -> str:
    random = scope.shader.random
    if type == "uint":
        return f"{random.choice((random.choice(_EDGES), random.randrange(40), random.getrandbits(32)))}u"
    if type == "float":
        return f"({random.randint(-32, 32) / 4})"
    if type == "bool":
        return random.choice(("true", "false"))
    scalar = "float" if type == "vec4" else "uint"
    return f"{type}({', '.join(literal(scope, scalar) for _ in range(int(type[-1])))})"


def _fill(scope: Scope, form: str, uniform: bool, depth: int) -> str:
    random = scope.shader.random
    repeated: dict[str, str] = {}

    def operand(match: re.Match[str]) -> str:
        letter = match[1]
        if match[0] in repeated:
            return repeated[match[0]]
        if letter in _OPERANDS or letter == "D":
            text = expression(scope, _OPERANDS.get(letter, "uint"), uniform=uniform or letter == "D", depth=depth)
        elif letter == "L":
            text = f"{random.uniform(0.1, 40):.4f}"
        elif letter == "K":
            text = f"(({expression(scope, 'uint', uniform=True, depth=depth)} ^ u.i[7].w) & 0x100000Fu)"
        else:
            matrix, vector, component = f"u.m[{random.randrange(2)}]", random.randrange(8), random.choice("xyzw")
            raw = f"u.f[{vector}]"
            text = {"C": component, "M": f"tame({matrix})", "N": matrix, "Q": raw, "R": f"{raw}.{component}"}[letter]
        if match[2]:
            repeated[match[0]] = text
        return text

    return re.sub(r"\$([A-Z])(\d?)", operand, form)


def _leaf(scope: Scope, type: str, uniform: bool) -> str:
    shader, random = scope.shader, scope.shader.random
    if shader.chance(0.65 if uniform else 0.85) and (variable := scope.pick(type, uniform=uniform)):
        return variable.name
    if shader.chance(0.2):
        return literal(scope, type)
    slot, component = random.randrange(8), random.choice("xyzw")
    choices = {
        "uint": [f"u.i[{slot}].{component}", f"push.i.{component}", "special_count"],
        "float": [f"tame(u.f[{slot}].{component})", f"tame(push.f.{component})", "tame(special_scale)"],
        "vec4": [f"tame(u.f[{slot}])", "tame(push.f)", "vec4(tame(special_scale))"],
        "bool": [f"((u.i[{slot}].{component} & 1u) != 0u)", f"(push.i.{component} < 20u)", "special_flag"],
        "uvec2": [f"u.i[{slot}].{component}x", "push.i.zw", "uvec2(special_count, u.i[1].y)"],
    }[type]
    weights = (4, shader.has_push, shader.has_specialization, 2 * shader.has_buffers)
    return random.choices([*choices, _from_buffers(scope, type)], weights)[0]


def _from_buffers(scope: Scope, type: str) -> str:
    random = scope.shader.random
    index = f"u.i[{random.randrange(8)}].{random.choice('xyzw')}"
    light = f"scene.lights[{random.choice(('0', '2', f'{index} % 3u'))}]"
    word = f"({index} < uint(stored.words.length()) ? stored.words[{index}] : 7u)"
    return random.choice(
        {
            "uint": (f"{light}.kind", "uint(scene.bias)", word, f"({index} < 3u ? scene.lights[{index}].kind : 1u)"),
            "float": (f"tame({light}.power[{index} & 1u])", f"tame({light}.turn[{index} % 3u].z)"),
            "vec4": (f"tame({light}.place.xyzx)", f"tame({light}.turn[1].zyxx)"),
            "bool": ("scene.flag", "(scene.bias < 0)"),
            "uvec2": ("stored.pairs[1]", f"stored.pairs[{index} & 3u]"),
        }[type]
    )
