package backend

import "ndbridge/internal/dtype"

// Decomposer is a backend with a library that decomposes matrices. There is no
// portable default: without one, callers use LAPACK on the host.
type Decomposer interface {
	// Decomposes reports whether the library is installed and takes the sizes.
	Decomposes(Matrices) bool
	SVD(SVD) error
	QR(QR) error
	Eigh(Eigh) error
}

// Matrices is the input of a decomposition, which overwrites it. Every matrix of a
// request is in column-major order, and its elements are finite.
type Matrices struct {
	Scratch
	Type                 dtype.DType // float32, float64 or complex
	A                    Dense
	Batch, Rows, Columns int
	// Failures gets an int32 for each matrix, which is zero if all went well.
	Failures Dense
}

// SVD finds the descending singular values of matrices that are not wide.
type SVD struct {
	Matrices
	// U has Rows by Vectors elements, and Vh has Columns by Columns.
	U, Values, Vh Dense
	// Vectors is Rows, Columns, or zero for the values alone.
	Vectors int
}

// QR leaves R in the upper triangle of A.
type QR struct {
	Matrices
	Q Dense
	// Vectors counts Q's columns: Rows, or Columns if that is less.
	Vectors int
}

// Eigh finds the ascending eigenvalues of Hermitian matrices from their lower triangles.
type Eigh struct {
	Matrices
	Values Dense
	// Vectors asks for the eigenvectors, in the columns of A.
	Vectors bool
}
