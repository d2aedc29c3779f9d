"""Makes a read from an idle lane show. Lavapipe computes idle lanes too, so it would otherwise give the right value."""

from predraw.spirv import Builder, BuiltIn, Capability, Decoration, Instruction, Module, Op, decode, encode

_READS = (Op.GroupNonUniformBroadcast, Op.GroupNonUniformShuffle, Op.GroupNonUniformQuadBroadcast)
_POISON = 0x4B1DFACE


def poison_idle_lanes(spirv: bytes) -> bytes:
    """A copy in which each read of a 32-bit scalar from a fixed lane gives garbage, unless that lane is active."""
    module = decode(spirv)
    reads = [
        read
        for function in module.functions
        for read in function.find_all(*_READS)
        if read.args[2].op == Op.Constant and read.type.is_scalar and read.type.width == 32
    ]
    if not reads:
        return spirv
    module.require(Capability.GroupNonUniformBallot)
    for read in reads:
        builder = Builder(module, read)
        scope, _, lane = read.args
        if read.op == Op.GroupNonUniformQuadBroadcast:
            lane = builder.binary(Op.IAdd, _first_of_quad(module, builder), lane)
        everyone = module.constant(module.bool_type(), 1)
        active = builder.emit(Op.GroupNonUniformBallot, module.vector_type(module.int_type(), 4), scope, everyone)
        is_active = builder.emit(Op.GroupNonUniformBallotBitExtract, module.bool_type(), scope, active, lane)
        value = builder.emit(read.op, read.type, *read.args)
        read.rewrite(Op.Select, [is_active, value, module.constant(read.type, _POISON)])
    return encode(module)


def _first_of_quad(module: Module, builder: Builder) -> Instruction:
    wanted = (BuiltIn.SubgroupLocalInvocationId,)
    variable = next(each for each in module.variables() if each.decoration(Decoration.BuiltIn) == wanted)
    return builder.binary(Op.BitwiseAnd, builder.bitcast(builder.load(variable), module.int_type()), 0xFFFFFFFC)
