"""The loop in which a preamble fills its rows.

    for (uint row = gl_GlobalInvocationID.x; row < count; row += gl_NumWorkGroups.x * gl_WorkGroupSize.x)
        rows[row] = results_for(first + row);

A dispatch of any size so fills them all, and so does the CPU as a single invocation.
"""

from predraw.passes.preamble.codegen.builder import PreambleBuilder
from predraw.spirv import NO_TYPE, Builder, BuiltIn, Decoration, Instruction, Op
from predraw.spirv.builder import add_phi
from predraw.spirv.interface import require_builtin

_GROUP_SIZE = 64


class RowLoop:
    """Opens the loop. What the builder emits from then on runs for each row, until `close`."""

    def __init__(self, builder: PreambleBuilder) -> None:
        self._builder = builder
        self._before, self._header, self.body = builder.anchor.block, builder.add_block(), builder.add_block()
        builder.anchor = self.body
        self.row = add_phi(self._header, builder.module.int_type())
        self.index = Builder(builder.module, self.body).binary(Op.IAdd, self.row, 0)
        """The draw or the instance that the row is for."""
        self.latch = self.body
        """The block after the body, once the loop is closed."""
        self.group_size = _GROUP_SIZE

    def keep_apart(self) -> None:
        """Give each row a workgroup, whose invocations must agree on an index into descriptors or push constants."""
        self.group_size = 1

    def close(self, output: Instruction, member: int) -> Instruction:
        """`output` has the range of rows in this member and the next. The result is true in just one invocation."""
        builder, module, header = self._builder, self._builder.module, self._header
        before = Builder(module, self._before)
        triple = module.vector_type(module.int_type(), 3)
        start, groups = (
            before.extract(before.load(require_builtin(module, module.entry_points[0], built_in, triple)), 0)
            for built_in in (BuiltIn.GlobalInvocationId, BuiltIn.NumWorkgroups)
        )
        size = (self.group_size, 1, 1)
        module.modes[0] = module.modes[0]._replace(literals=size)
        declared_size = Instruction(Op.ConstantComposite, triple, list(map(module.uint, size)))
        declared_size.decorate(Decoration.BuiltIn, BuiltIn.WorkgroupSize)
        module.globals.append(declared_size)
        step = before.binary(Op.IMul, groups, before.extract(declared_size, 0))
        self.index.set_arg(1, before.load(output, member))
        count, is_first = before.load(output, member + 1), before.compare(Op.IEqual, start, 0)
        before.branch(header)

        latch, after = builder.add_block(), builder.add_block()
        self.latch = latch
        builder.branch(latch)
        test, closing = Builder(module, header), Builder(module, latch)
        goes_on = test.compare(Op.ULessThan, self.row, count)
        test.emit(Op.LoopMerge, NO_TYPE, after, latch, literals=(0,))
        test.branch_if(goes_on, self.body, after)
        self.row.set_incoming([(start, self._before), (closing.binary(Op.IAdd, self.row, step), latch)])
        closing.branch(header)
        builder.resume_at(after)
        return is_first
