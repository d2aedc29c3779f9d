"""The earlier home of `Hoisted`, for `passes.context`."""

from predraw.passes.hoisted import Hoisted as Hoisted
