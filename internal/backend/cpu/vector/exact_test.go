package vector

import "testing"

func TestExactLoopsMatchTheirTwins(t *testing.T) {
	const n = 10007
	for _, s := range subjects(t) {
		if s.approximate {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			operands := s.draw(n)
			ours, twins := s.compute(s.loop, n, operands), s.compute(s.twin, n, operands)
			for i := range n {
				got, want := element(ours, s.result, i), element(twins, s.result, i)
				if got == want || isNaN(got, s.result) && isNaN(want, s.result) {
					continue
				}
				for k, operand := range operands {
					t.Logf("operand %d is %#x", k, element(operand, s.operands[k], i))
				}
				t.Fatalf("got %#x, want %#x", got, want)
			}
		})
	}
}
