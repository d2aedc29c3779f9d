"""The call graph."""

from typing import cast

from predraw.spirv import NO_BLOCK, Function, Instruction, MalformedModule, Module, Op
from predraw.support.graphs import reachable


def callee(call: Instruction) -> Function:
    return cast("Function", call.args[0])


def callees(module: Module) -> dict[Function, list[Function]]:
    """The distinct functions that each function calls, or names in some other instruction."""
    graph: dict[Function, dict[Function, None]] = {function: {} for function in module.functions}
    for function in module.functions:
        for user in function.users:
            # A NonSemantic instruction may name the function that it stands in.
            if user.block is not NO_BLOCK and (user.op != Op.ExtInst or user.block.function is not function):
                graph[user.block.function][function] = None
    return {function: list(called) for function, called in graph.items()}


def reached_functions(module: Module, entry: Function) -> list[Function]:
    """`entry`, and then the functions with a body that it calls or names, directly or not."""

    def named_by(function: Function) -> list[Function]:
        return [arg for value in function.instructions() for arg in value.args if isinstance(arg, Function)]

    return [function for function in reachable([entry], named_by) if function.blocks]


def bottom_up(module: Module, roots: list[Function] | None = None) -> list[Function]:
    """The functions that `roots` (by default the entry points) reach, each after those that it calls."""
    graph = callees(module)
    done: dict[Function, None] = {}
    for root in [entry.function for entry in module.entry_points] if roots is None else roots:
        path = {root: iter(graph[root])}
        while path:
            function = next(reversed(path))
            following = next((other for other in path[function] if other not in done), None)
            if following is None:
                done[path.popitem()[0]] = None
            elif following in path:
                raise MalformedModule(f"the function %{following.id} calls itself, which shaders may not")
            else:
                path[following] = iter(graph[following])
    return list(done)


def calls_of(function: Function) -> list[Instruction]:
    return [user for user in function.users if user.op == Op.FunctionCall]
