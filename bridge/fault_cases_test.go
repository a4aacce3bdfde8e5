package bridge_test

import (
	"bytes"
	"cmp"
	"math"

	"ndbridge/bridge"
	internal "ndbridge/internal/array"
)

type array = *bridge.Array

// operands are what a fault case works on. The scope owns all that comes of them.
type operands struct {
	*bridge.Scope
	m array // a pending 2 by 3 matrix, which a case may write
	v array // indices into its rows
	g *bridge.Generator
}

var unwritten = []complex128{3, 1, 4, 1, 5, 9}

func newOperands(d *bridge.Device) operands {
	s := new(bridge.Scope)
	m := s.Own(bridge.FromSliceOn(d, []int{2, 0, 3, 0, 4, 8}, 2, 3)).Add(1)
	return operands{s, m, s.Own(bridge.FromSliceOn(d, []int{2, 0, 1})), bridge.NewGenerator(d, 1)}
}

func (in operands) floats() array { return in.m.AsType(bridge.Float32) }

// signal has n uneven values.
func (in operands) signal(n int) array {
	return in.Own(in.m.Device().Arange(0, n, 1, bridge.Float32)).Square().Remainder(97).Add(in.floats().Index(0, 0))
}

// definite is a symmetric positive definite matrix with distinct eigenvalues.
func (in operands) definite(n int) array {
	x := in.signal(n*n).Reshape(n, n).Divide(100 * n)
	return x.Add(x.Transpose()).Add(in.Own(in.m.Device().Eye(n, n, 0, bridge.Float32)).Multiply(in.signal(n).CumSum(0)))
}

// written gives the matrix, unless the write to it failed.
func (in operands) written(err error) array { return in.result(in.m, err) }

func (in operands) result(a array, err error) array {
	return (*bridge.Array)((*internal.Array)(a).OrFail(err))
}

// joined makes one result of several.
func joined(results ...array) array {
	for i, a := range results {
		results[i] = a.Ravel().AsType(bridge.Complex64)
	}
	return bridge.Concat(0, results...)
}

// faultCase is work of which every step is made to fail in turn.
type faultCase func(in operands) array

var faultCases = map[string]faultCase{
	"std":     func(in operands) array { return in.floats().PopStd(1) },
	"pow":     func(in operands) array { return in.m.Pow(in.v) },
	"compare": func(in operands) array { return in.m.AsType(bridge.Uint64).Less(in.v) },
	"reshape": func(in operands) array { return in.m.Transpose().Ravel() },
	"picks":   func(in operands) array { return in.m.Index(in.v.Minimum(1), in.v) },
	"mask":    func(in operands) array { return in.m.Index(in.m.Greater(2)) },
	"concat":  func(in operands) array { return bridge.Stack(0, in.m, in.m.Roll(1, 0)) },
	"tile":    func(in operands) array { return in.m.Tile(2, 2, 2) },
	"repeat":  func(in operands) array { return in.m.RepeatEach(in.v, 1) },
	"pad":     func(in operands) array { return in.m.Pad(bridge.PadReflect, bridge.Padding{Before: 5, After: 1}) },
	"sort":    func(in operands) array { return in.m.Sort(0, bridge.Descending).CumSum(0) },
	"complex": func(in operands) array { return in.floats().Multiply(1i).IsIn(in.v.AsType(bridge.Float32)) },
	"isin":    func(in operands) array { return in.m.IsIn(in.v) },
	"unique":  func(in operands) array { return in.m.Unique().Bincount(0) },
	"tensor":  func(in operands) array { return in.m.TensorDot(in.m, []int{0}, []int{0}).MatMul(in.v) },
	"move":    func(in operands) array { return in.m.Transpose().To(cpu).To(in.m.Device()) },
	"softmax": func(in operands) array { e := in.floats().Exp(); return e.Divide(e.KeepDims().Sum(1)) },

	"overlap": func(in operands) array { return in.written(in.m.Assign(in.m.Flip())) },
	"update":  func(in operands) array { return in.written(in.m.Index(0).Assign(in.m.Index(0).Add(in.v))) },
	"scatter": func(in operands) array { return in.written(in.m.SetIndex(in.m.Index(0, in.v), 0, in.v)) },
	"add at":  func(in operands) array { return in.written(in.m.AddAt(in.v, 0, in.v.Minimum(1))) },
	"shuffle": func(in operands) array { return in.written(in.g.Shuffle(in.m, 1)) },

	"json": func(in operands) array {
		text, err := in.m.Transpose().MarshalJSON()
		decoded := in.Own(in.v.Copy())
		return in.result(decoded, cmp.Or(err, decoded.Err(), decoded.UnmarshalJSON(text)))
	},
	"pickle": func(in operands) array {
		var stream bytes.Buffer
		saving := bridge.SavePickle(&stream, in.m.Flip())
		loaded, err := bridge.LoadPickle(&stream, in.m.Device())
		return in.result(in.Own(loaded), cmp.Or(saving, err))
	},

	"einsum": func(in operands) array { return bridge.Einsum("ij,kj,j,kl->li", in.m, in.m, in.v, in.m) },
	"fft":    func(in operands) array { return bridge.FFT(in.floats(), bridge.FFTOptions{Lengths: []int{4, 6}}) },
	"prime fft": func(in operands) array {
		return bridge.IFFT(in.signal(1009), bridge.FFTOptions{Norm: bridge.NormOrtho})
	},
	"rfft": func(in operands) array {
		return bridge.IRFFT(bridge.RFFT(in.signal(96).Reshape(3, 32), bridge.FFTOptions{}), bridge.FFTOptions{})
	},

	"norms": func(in operands) array {
		return joined(bridge.VectorNorm(in.floats(), 3), bridge.MatrixNorm(in.floats(), math.Inf(1)))
	},
	"lu":       func(in operands) array { return joined(bridge.LU(in.definite(70))) },
	"cholesky": func(in operands) array { return bridge.Cholesky(in.definite(70)) },
	"solve":    func(in operands) array { return bridge.Solve(in.definite(70), in.signal(140).Reshape(70, 2)) },
	"triangular solve": func(in operands) array {
		return bridge.SolveTriangular(in.definite(3), in.floats().Transpose(), bridge.UpperTriangle)
	},
	"inv": func(in operands) array { return bridge.Inv(in.definite(3).BroadcastTo(2, 3, 3)) },
	"det": func(in operands) array {
		return joined(bridge.Det(in.definite(3)), joined(bridge.LogDet(in.definite(3))))
	},

	"qr":   func(in operands) array { return joined(bridge.QR(in.floats(), bridge.CompleteFactors)) },
	"eigh": func(in operands) array { return joined(bridge.Eigh(in.definite(3))) },
	"eig":  func(in operands) array { return joined(bridge.Eig(in.definite(3))) },
	"svd": func(in operands) array {
		return joined(bridge.Pinv(in.floats(), -1), bridge.MatrixRank(in.m, -1), bridge.MatrixNorm(in.floats().Multiply(1i), 2))
	},

	"correlate image": func(in operands) array {
		return joined(bridge.ConvolveND(in.m, in.floats().Multiply(1i), bridge.FilterOptions{}),
			bridge.CorrelateAlong(in.m, in.v, bridge.FilterOptions{Axes: []int{1}}))
	},
	"gaussian": func(in operands) array {
		return bridge.GaussianGradientMagnitude(in.floats(), bridge.Gaussian{Sigmas: []float64{0.3, 0}}, bridge.FilterOptions{})
	},
	"box":   func(in operands) array { return bridge.UniformFilter(in.signal(40), []int{35}, bridge.FilterOptions{}) },
	"sobel": func(in operands) array { return bridge.Sobel(in.m, 0, bridge.FilterOptions{}) },
	"median filter": func(in operands) array {
		return bridge.MedianFilter(in.m, bridge.Window{Footprint: in.m.Greater(1)}, bridge.FilterOptions{})
	},
	"grey": func(in operands) array {
		return joined(bridge.GreyOpening(in.m, bridge.Window{Heights: in.m}, bridge.FilterOptions{}),
			bridge.MaximumFilter(in.signal(40), bridge.Window{Size: []int{20}}, bridge.FilterOptions{}))
	},
	"binary": func(in operands) array {
		structure := in.Own(bridge.BinaryStructure(in.m.Device(), 2, 1))
		return bridge.BinaryDilation(in.m.Greater(8), bridge.BinaryOptions{Structure: structure, Iterations: -1, Mask: in.m.Greater(3)})
	},
	"iterate": func(in operands) array {
		return bridge.BinaryErosion(in.signal(40), bridge.BinaryOptions{Origins: []int{1}, Iterations: 17})
	},
	"fill holes": func(in operands) array { return bridge.BinaryFillHoles(in.m.Greater(2), bridge.BinaryOptions{}) },
	"measure": func(in operands) array {
		return joined(bridge.CenterOfMass(in.m, bridge.Regions{Labels: in.v, Index: in.v}),
			bridge.MeanLabels(in.m, bridge.Regions{Labels: in.floats(), Index: in.v.Add(3)}), bridge.SumLabels(in.m, bridge.Regions{}))
	},
	"label": func(in operands) array {
		labels, _, err := bridge.Label(in.m.Greater(2), nil)
		return in.result(labels, err)
	},
	"interpolate": func(in operands) array {
		return joined(bridge.MapCoordinates(in.m, in.floats().Divide(4), bridge.SplineOptions{Order: 1}),
			bridge.Shift(in.signal(40), []float64{0.5}, bridge.SplineOptions{Order: 3, Border: bridge.BorderNearest}),
			bridge.AffineTransform(in.m, in.m, nil, []int{2, 2, 2}, bridge.SplineOptions{}))
	},

	"uniform":     func(in operands) array { return in.g.Uniform(0, in.floats()) },
	"normal":      func(in operands) array { return in.g.Normal(in.floats(), 2) },
	"exponential": func(in operands) array { return in.g.Exponential(in.floats()) },
	"gamma":       func(in operands) array { return in.g.Gamma(in.floats().Divide(4), 1, 50, 2, 3) },
	"beta":        func(in operands) array { return in.g.Beta(in.floats(), 2) },
	"poisson":     func(in operands) array { return in.g.Poisson(in.floats().Square()) },
	"binomial":    func(in operands) array { return in.g.Binomial(in.m.Square(), 0.4) },
	"integers":    func(in operands) array { return in.g.Integers(0, 1000, 5) },
	"permutation": func(in operands) array { return in.g.Permutation(100) },
	"choice":      func(in operands) array { return in.g.Choice(in.floats().Ravel(), 20) },
	"distinct":    func(in operands) array { return in.g.DistinctChoice(in.floats().Ravel(), 3) },
	"sample":      func(in operands) array { return in.g.DistinctIntegers(1e6, 5) },

	"covariance": func(in operands) array {
		return joined(bridge.WeightedCovariance(in.floats(), in.v.Add(1), in.v.Add(2), 1), bridge.CorrCoef(in.floats()))
	},
	"histogram": func(in operands) array { return bridge.Histogram(in.signal(100), in.signal(5)) },
	"weighted histogram": func(in operands) array {
		x, edges := in.signal(100), in.signal(9)
		return bridge.WeightedHistogram([]array{x, x.Flip()}, []array{edges, edges}, x)
	},
	"digitize": func(in operands) array { return bridge.Digitize(in.floats(), in.signal(5), bridge.Left) },
	"interp":   func(in operands) array { return bridge.Interp(in.floats(), in.signal(5), in.signal(5).Flip(), 0, 1) },
	"convolve": func(in operands) array { return bridge.Convolve(in.signal(100), in.signal(5), bridge.OverlapFull) },
	"quantiles": func(in operands) array {
		return bridge.Quantiles(in.signal(100), []float64{0.1, 0.7}, bridge.QuantileLinear)
	},
	"nan quantiles": func(in operands) array {
		return bridge.NaNQuantiles(in.floats().Subtract(2).Sqrt(), []float64{0.3}, bridge.QuantileLinear, 1)
	},
	"median":    func(in operands) array { return in.floats().Median(1) },
	"partition": func(in operands) array { return in.signal(100).Partition([]int{7}, 0).Index(7) },
}
