// Package decompose holds the decompositions that need LAPACK, and what is built on them.
//
// It is apart from linalg so that Python's core, which has NumPy's LAPACK, does not link gonum's.
package decompose //bridge:export

import (
	"ndbridge/internal/array"
	"ndbridge/internal/routines/linalg"
)

// FactorSize says how many columns an orthonormal factor has.
type FactorSize bool

// The sizes. A reduced factor has as many columns as the matrix's shorter side, and a
// complete one is square.
const (
	ReducedFactors  FactorSize = false
	CompleteFactors FactorSize = true
)

// QR factors each matrix in the last two axes into orthonormal columns and an upper triangle.
//
// QR, [SVD], [Eigh], [Eig] and the functions built on them run in gonum's LAPACK, in
// float64, and round their results to the array's type. Integers become the device's
// default float. An array that is not on the cpu is downloaded, and the results are
// uploaded, except that on cuda cuSOLVER serves all but Eig where it can.
//
// An element that is not finite, or a failure to converge, gives [ErrValue]. gonum has no
// complex LAPACK, so complex matrices give [ErrUnsupported] unless cuSOLVER takes them.
// [SVDValues], [EighValues], [MatrixRank] and the norms take them on every device.
func QR(a *array.Array, size FactorSize) (q, r *array.Array) {
	results := compose("qr", a, 2, func(a *array.Array) []*array.Array {
		if done := answer(linalg.LibraryQR(a, bool(size))); done != nil {
			return done
		}
		return hostQR(a, size)
	})
	return results[0], results[1]
}

// SVD factors each matrix into u, a diagonal of descending singular values, and vh. The
// columns of u and the rows of vh are orthonormal. [QR] says where it runs.
func SVD(a *array.Array, size FactorSize) (u, values, vh *array.Array) {
	results := compose("svd", a, 3, func(a *array.Array) []*array.Array {
		if done := answer(linalg.LibrarySVD(a, true, bool(size))); done != nil {
			return done
		}
		return hostSVD(a, true, size)
	})
	return results[0], results[1], results[2]
}

// SVDValues is [SVD] for the singular values alone, which is quicker.
func SVDValues(a *array.Array) *array.Array {
	return compose("svdvals", a, 1, func(a *array.Array) []*array.Array {
		if done := answer(linalg.LibrarySVD(a, false, false)); done != nil {
			return done
		}
		return realValues(a, func(a *array.Array) []*array.Array { return hostSVD(a, false, ReducedFactors) })
	})[0]
}

// Eigh returns the ascending eigenvalues of each Hermitian matrix, whose lower triangle it
// reads, and their eigenvectors as orthonormal columns. [QR] says where it runs.
func Eigh(a *array.Array) (values, vectors *array.Array) {
	results := compose("eigh", a, 2, func(a *array.Array) []*array.Array {
		a = hermitian(a)
		if done := answer(linalg.LibraryEigh(a, true)); done != nil {
			return done
		}
		return hostEigh(a, true)
	})
	return results[0], results[1]
}

// EighValues is [Eigh] for the eigenvalues alone, which is quicker.
func EighValues(a *array.Array) *array.Array {
	return compose("eigvalsh", a, 1, func(a *array.Array) []*array.Array {
		a = hermitian(a)
		if done := answer(linalg.LibraryEigh(a, false)); done != nil {
			return done
		}
		return realValues(a, func(a *array.Array) []*array.Array { return hostEigh(a, false) })
	})[0]
}

// Eig returns the eigenvalues of each real square matrix, in no particular order, and their
// right eigenvectors as columns of length one. Both are complex. [QR] says where it runs.
func Eig(a *array.Array) (values, vectors *array.Array) {
	results := compose("eig", a, 2, func(a *array.Array) []*array.Array { return hostEig(square(a), true) })
	return results[0], results[1]
}

// EigValues is [Eig] for the eigenvalues alone, which is quicker.
func EigValues(a *array.Array) *array.Array {
	return compose("eigvals", a, 1, func(a *array.Array) []*array.Array { return hostEig(square(a), false) })[0]
}
