package main

import (
	"ndbridge/internal/array"
	"ndbridge/internal/routines/ndimage"
)

func init() { register(imageFunctions) }

var imageFunctions = map[string]any{
	"correlate_nd":                ndimage.CorrelateND,
	"convolve_nd":                 ndimage.ConvolveND,
	"correlate1d":                 ndimage.CorrelateAlong,
	"convolve1d":                  ndimage.ConvolveAlong,
	"gaussian_filter":             ndimage.GaussianFilter,
	"gaussian_laplace":            ndimage.GaussianLaplace,
	"gaussian_gradient_magnitude": ndimage.GaussianGradientMagnitude,
	"uniform_filter":              ndimage.UniformFilter,
	"sobel":                       ndimage.Sobel,
	"prewitt":                     ndimage.Prewitt,
	"laplace":                     ndimage.Laplace,
	"minimum_filter":              ndimage.MinimumFilter,
	"maximum_filter":              ndimage.MaximumFilter,
	"rank_filter":                 ndimage.RankFilter,
	"grey_erosion":                ndimage.GreyErosion,
	"grey_dilation":               ndimage.GreyDilation,
	"grey_opening":                ndimage.GreyOpening,
	"grey_closing":                ndimage.GreyClosing,
	"binary_structure":            ndimage.BinaryStructure,
	"binary_erosion":              ndimage.BinaryErosion,
	"binary_dilation":             ndimage.BinaryDilation,
	"binary_opening":              ndimage.BinaryOpening,
	"binary_closing":              ndimage.BinaryClosing,
	"binary_fill_holes":           ndimage.BinaryFillHoles,
	"sum_labels":                  ndimage.SumLabels,
	"mean_labels":                 ndimage.MeanLabels,
	"center_of_mass":              ndimage.CenterOfMass,
	"map_coordinates":             ndimage.MapCoordinates,
	"affine_transform":            ndimage.AffineTransform,
	"shift":                       ndimage.Shift,
	"zoom":                        ndimage.Zoom,
	"rotate":                      ndimage.Rotate,
	"spline_filter":               ndimage.SplineFilter,
	"label": func(a *array.Array, structure any) (*array.Array, int, error) {
		given, _ := structure.(*array.Array)
		return ndimage.Label(a, given)
	},
}
