package algorithms

import (
	_ "embed" // for the kernels

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/clmath"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

var (
	//go:embed order.cl
	orderSource string
	//go:embed search.cl
	searchSource string
)

// orderDefines specialises order.cl.
func orderDefines(t dtype.DType) map[string]any {
	return map[string]any{
		"T":       clmath.Type(dtype.Of(dtype.Unsigned, t.Size())),
		"BOOLEAN": t == dtype.Bool, "SIGNED": t.Is(dtype.Signed), "FLOATING": t.Is(dtype.Float),
	}
}

func checkOrdered(operation string, t dtype.DType) error {
	if !t.Is(dtype.Boolean|dtype.Real) || t == dtype.Float16 {
		return errs.New(errs.ErrDType, "%s: cannot order %s", operation, t)
	}
	return nil
}

// Search finds where values would go among sorted ones.
func (a *Algorithms) Search(r backend.Search) error {
	if err := checkOrdered("search", r.Type); err != nil {
		return err
	}
	return a.run(nil, variant{"search", r.Type}, func() source {
		return source{defines: orderDefines(r.Type), plain: orderSource + searchSource}
	}, func(j *job) {
		j.itemSteps = 4 * lightSteps // each probe may miss the cache
		j.items("search", r.Count, r.Out, r.Sorted, r.Values, r.Length, r.Count, r.Right)
	})
}
