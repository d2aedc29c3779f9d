"""Random statements and functions. Every loop ends, and every variable is written before it is read."""

from collections.abc import Callable

from tools.fuzzing.expressions import TYPES, as_uint, expression, fragile_uint, loose_vector
from tools.fuzzing.fetches import fetch_into
from tools.fuzzing.scope import Scope, Signature, Variable
from tools.fuzzing.tables import declare_table

MAX_DEPTH = 4
MAX_TRIPS = 400
"""Lavapipe abandons an invocation's loops after 65,535 iterations, so stay far below."""
_LOOP_TRIPS = 4


def block(scope: Scope, count: int) -> list[str]:
    """Statements, and then code that shows what they computed."""
    known = len(scope.variables)
    lines = []
    kinds, weights = zip(*_kinds(scope), strict=True)
    for kind in scope.shader.random.choices(kinds, weights, k=count):
        lines += kind(scope)
    for variable in scope.variables[known:]:
        if scope.shader.chance(0.7):
            lines += _show(scope, as_uint(variable.name, variable.type))
    return lines


def function(outer: Scope) -> list[str]:
    """Define a function, which later code may call."""
    shader, random = outer.shader, outer.shader.random
    scope = Scope(shader, outer.variables.copy(), outer.tables.copy(), random.choice((*TYPES, "void", "void")))
    scope.uniform = scope.result != "void" and shader.chance(0.2)
    shader.trips = 0
    parameters = tuple(
        (random.choice(("in", "in", "const in", "inout", "out")), random.choice(TYPES))
        for _ in range(random.randint(0, 3))
    )
    names = [shader.new_name("p") for _ in parameters]
    lines = []
    for name, (qualifier, type) in zip(names, parameters, strict=True):
        if qualifier == "out":
            lines.append(f"{name} = {expression(scope, type)};")
        scope.variables.append(Variable(name, type, scope.uniform, qualifier != "const in"))
    lines += [*block(scope, random.randint(1, 4)), _return(scope)]
    signature = Signature(shader.new_name("f"), scope.result, parameters, shader.trips)
    shader.functions.append(signature)
    listed = ", ".join(f"{qualifier} {type} {name}" for name, (qualifier, type) in zip(names, parameters, strict=True))
    return _braces(f"{scope.result} {signature.name}({listed})", lines)


def _kinds(scope: Scope) -> list[tuple[Callable[[Scope], list[str]], float]]:
    shader = scope.shader
    nesting = 0 if scope.depth >= MAX_DEPTH else 0.6**scope.depth
    varying = not scope.uniform
    return [
        (_declare, 3),
        (_assign, 3),
        (_aggregate, 0.7),
        (lambda here: declare_table(here, is_global=False), 0.4),
        (_output, 1.5 * varying),
        (_loose_output, 1.2 * varying),
        (lambda here: _show(here, fragile_uint(here)), 2 * varying * shader.is_fragile),
        (fetches, 1.5 * shader.has_fetches),
        (_call, 2 * bool(shader.functions)),
        (_guarded_jump, 1.5 if scope.depth else 0.4),
        (_branch, 3 * nesting),
        (_switch, nesting),
        (_loop, 2 * nesting * (scope.repeats * _LOOP_TRIPS < MAX_TRIPS)),
        (_uniform_region, 1.5 * nesting * varying),
    ]


def _braces(head: str, lines: list[str], tail: str = "") -> list[str]:
    return [f"{head} {{".lstrip(), *(f"  {line}" for line in lines), f"}}{tail}"]


def _show(scope: Scope, value: str) -> list[str]:
    """Mix a `uint` into the shader's output, or in uniform code into some variable."""
    if scope.uniform:
        target = scope.pick("uint", uniform=True, writable=True)
        return [f"{target.name} = {target.name} * 3u + {value};"] if target else []
    word = scope.shader.random.randrange(8 if scope.shader.stage == "comp" else 4)
    place = f"b.data[first + {word}u]" if scope.shader.stage == "comp" else f"sums[{word}]"
    return [f"{place} = {place} * 31u + {value};"]


def _output(scope: Scope) -> list[str]:
    return _show(scope, expression(scope, "uint", depth=3))


def _loose_output(scope: Scope) -> list[str]:
    place = "c.loose[first / 8u]" if scope.shader.stage == "comp" else "loose"
    return [f"{place} = {loose_vector(scope)};"]


def _declare(scope: Scope) -> list[str]:
    shader = scope.shader
    variable = Variable(shader.new_name("v"), shader.random.choice(TYPES), scope.uniform or shader.chance(0.4))
    qualifier = "precise " * (variable.type in ("float", "vec4") and shader.chance(0.1))
    value = expression(scope, variable.type, uniform=variable.uniform)
    scope.variables.append(variable)
    return [f"{qualifier}{variable.type} {variable.name} = {value};"]


def _assign(scope: Scope) -> list[str]:
    shader, random = scope.shader, scope.shader.random
    target = scope.pick(random.choice(TYPES), uniform=scope.uniform, writable=True)
    if target is None:
        return _declare(scope)
    name, type = target.name, target.type
    if type == "vec4" and shader.chance(0.5):
        name, type = name + random.choice((".x", ".w", f"[{expression(scope, 'uint', depth=0)} & 3u]")), "float"
    operator = random.choice(("=", "+=", "^=")) if type == "uint" else "="
    return [f"{name} {operator} {expression(scope, type, uniform=target.uniform)};"]


def _aggregate(scope: Scope) -> list[str]:
    """A structure or an array, whose parts are then variables."""
    shader, random = scope.shader, scope.shader.random
    name = shader.new_name("a")
    if shader.chance(0.5):
        parts = [expression(scope, type, depth=1) for type in ("uint", "vec4", "uint", "uint")]
        lines = [f"State {name} = State({parts[0]}, {parts[1]}, uint[2]({parts[2]}, {parts[3]}));"]
        if shader.chance(0.5):
            lines.append(random.choice((f"{name} = turned({name});", f"turn({name});")))
        members = {".count": "uint", ".color": "vec4", ".pair[1]": "uint"}
    else:
        is_special = shader.has_specialization and shader.chance(0.3)
        length = "(special_count % 3u + 2u)" if is_special else f"{random.randint(2, 4)}u"
        fill = f"for (uint k = 0u; k < {length}; k++) {name}[k] = k + {expression(scope, 'uint', depth=1)};"
        lines = [f"uint {name}[{length}];", fill]
        shader.trips += scope.repeats * _LOOP_TRIPS
        members = {"[0]": "uint", random.choice(("[1]", f"[u.i[0].x % {length}]")): "uint"}
    scope.variables += (Variable(name + member, type, scope.uniform) for member, type in members.items())
    return lines


def fetches(scope: Scope) -> list[str]:
    name = scope.shader.new_name("t")
    lines = [f"uint {name} = {'1u' if scope.uniform else 'seed'};", *fetch_into(scope, name)]
    return lines + _show(scope, name)


def _call(scope: Scope) -> list[str]:
    shader = scope.shader
    callee = shader.random.choice(shader.functions)
    if shader.trips + scope.repeats * callee.trips > MAX_TRIPS:
        return []
    shader.trips += scope.repeats * callee.trips
    arguments = []
    for qualifier, type in callee.parameters:
        if qualifier.endswith("in"):
            arguments.append(expression(scope, type, depth=1))
        elif variable := scope.pick(type, writable=True):
            arguments.append(variable.name)
        else:
            return []
    call = f"{callee.name}({', '.join(arguments)})"
    if callee.result == "void":
        return [f"{call};"]
    if callee.result == "bool" and shader.chance(0.5):
        call = f"{expression(scope, 'bool', depth=0)} && {call}"
    scope.variables.append(Variable(shader.new_name("v"), callee.result, scope.uniform))
    return [f"{callee.result} {scope.variables[-1].name} = {call};"]


def _return(scope: Scope) -> str:
    return "return;" if scope.result == "void" else f"return {expression(scope, scope.result)};"


def _jump(scope: Scope) -> str:
    jumps = [_return(scope), "break;", "continue;", "discard;"]
    may_discard = scope.shader.stage == "frag" and not scope.uniform
    weights = (1, 1.5 * scope.can_break, scope.can_continue, 0.1 * may_discard)
    return scope.shader.random.choices(jumps, weights)[0]


def _condition(scope: Scope) -> str:
    return expression(scope, "bool", uniform=scope.shader.chance(0.4))


def _guarded_jump(scope: Scope) -> list[str]:
    rarely = "" if scope.can_break else f" && {expression(scope, 'uint', depth=1)} % 3u == 1u"
    return [f"if ({_condition(scope)}{rarely}) {_jump(scope)}"]


def _body(scope: Scope, jumps: float) -> list[str]:
    lines = block(scope, scope.shader.random.randint(1, 3))
    return [*lines, _jump(scope)] if scope.shader.chance(jumps) else lines


def _branch(scope: Scope) -> list[str]:
    lines = _braces(f"if ({_condition(scope)})", _body(scope.inner(), 0.2))
    return lines + _braces("else", _body(scope.inner(), 0.2)) if scope.shader.chance(0.5) else lines


def _switch(scope: Scope) -> list[str]:
    shader, random = scope.shader, scope.shader.random
    labels = random.sample(["default:", *(f"case {value}u:" for value in range(4))], random.randint(1, 4))
    lines = []
    for label in labels:
        lines += _braces(label, _body(scope.inner(is_switch=True), 0.2), " break;" * shader.chance(0.7))
    return _braces(f"switch ({expression(scope, 'uint', uniform=shader.chance(0.4), depth=1)} & 3u)", lines)


def _loop(scope: Scope) -> list[str]:
    shader, random = scope.shader, scope.shader.random
    counter, is_uniform = shader.new_name("n"), scope.uniform or shader.chance(0.6)
    limit = f"({expression(scope, 'uint', uniform=is_uniform, depth=1)} & 3u)"
    if is_uniform and shader.chance(0.5):
        limit = f"{random.randint(1, _LOOP_TRIPS - 1)}u"
    inner = scope.inner(trips=_LOOP_TRIPS)
    inner.variables.append(Variable(counter, "uint", is_uniform, writable=False))
    shader.trips += inner.repeats
    body, start = _body(inner, 0.1), f"uint {counter} = 0u;"
    form = random.randrange(6)
    if form == 0:
        return [start, *_braces("do", body, f" while (++{counter} < {limit} && {_condition(scope)});")]
    if form == 1:
        leave = random.choice(("break;", "break;", _return(scope)))
        return [start, *_braces("while (true)", [f"if ({counter}++ >= {limit}) {leave}", *body])]
    if form == 2:
        return [start, *_braces("do", body, " while (false);")]
    step = f"{counter} = successor({counter})" if form == 3 else f"{counter}++"
    return _braces(f"for ({start} {counter} < {limit}; {step})", body)


def _uniform_region(scope: Scope) -> list[str]:
    """Branches and loops that a preamble could take whole."""
    name = scope.shader.new_name("v")
    lines = [f"uint {name} = {expression(scope, 'uint', uniform=True)};"]
    scope.variables.append(Variable(name, "uint", uniform=True))
    inner = scope.inner()
    inner.uniform = True
    return lines + _braces("", scope.shader.random.choice((_branch, _branch, _switch, _loop))(inner))
