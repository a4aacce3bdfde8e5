//go:build !amd64 || purego

package imaging

import "ndbridge/internal/backend"

func vectorized(_ *backend.Stencil, plain filter) filter { return plain }
