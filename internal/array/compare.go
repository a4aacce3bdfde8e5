package array

import (
	"ndbridge/internal/dtype"
	"ndbridge/internal/op"
)

// mirrored returns the comparison that holds with the operands swapped.
func mirrored(o op.Op) op.Op {
	switch o {
	case op.Less:
		return op.Greater
	case op.Greater:
		return op.Less
	case op.LessEqual:
		return op.GreaterEqual
	case op.GreaterEqual:
		return op.LessEqual
	}
	return o
}

func (c *call) swap() {
	c.op = mirrored(c.op)
	c.arrays[0], c.arrays[1] = c.arrays[1], c.arrays[0]
	c.scalars[0], c.scalars[1] = c.scalars[1], c.scalars[0]
}

// holdsWhen reports what the comparison gives if its first operand is the
// lesser, or else the greater.
func (c *call) holdsWhen(lesser bool) bool {
	if c.op == op.Equal || c.op == op.NotEqual {
		return c.op == op.NotEqual
	}
	return lesser == (c.op == op.Less || c.op == op.LessEqual)
}

// compareIntegersExactly rewrites a comparison of integers that no one integer
// type holds, since promotion would overflow or round them.
func (c *call) compareIntegersExactly() error {
	if c.arrays[0] == nil || c.arrays[1] != nil && c.arrays[0].DType() == Uint64 {
		c.swap()
	}
	a, b := c.arrays[0], c.arrays[1]
	switch {
	case a == nil || !a.DType().Is(dtype.Integer):
	case b == nil && c.scalars[1].family&dtype.Integer != 0:
		c.types = promotion{strong: a.DType()}
		if side := c.scalars[1].beyond(a.DType()); side != 0 {
			always := c.holdsWhen(side > 0)
			if c.op = op.Less; always {
				c.op = op.GreaterEqual
			}
			c.arrays[1] = a
		}
	case b != nil && b.DType() == Uint64 && a.DType().Is(dtype.Signed):
		c.temporaries = new(Scope)
		a = c.temporaries.Use(a)
		exact := Where(a.Less(0), c.holdsWhen(true), Apply(c.op, a.AsType(Uint64), b))
		c.op, c.arrays, c.types = op.LogicalAnd, [3]*Array{exact, exact}, promotion{strong: Bool}
		return exact.Err()
	}
	return nil
}
