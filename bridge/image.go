package bridge

import (
	"image"
	"image/color"
	"image/draw"
	"reflect"

	"ndbridge/internal/array"
	"ndbridge/internal/errs"
)

// FromImage copies an image to a device, or to the default device if d is nil.
// Element [0, 0] is the top left corner of its bounds. The color model decides
// the shape, and the dtype, which is Uint16 for those of 16 bits and else Uint8:
//
//	gray, or alpha alone   (height, width)
//	YCbCr, CMYK            (height, width, 3), of red, green and blue
//	any other              (height, width, 4), with alpha, not premultiplied
func FromImage(img image.Image, d *Device) *Array {
	if isNil(img) {
		return (*Array)(array.Failf("from image", ErrValue, "the image is nil"))
	}
	switch img.ColorModel() {
	case color.GrayModel, color.AlphaModel:
		return fromImage[uint8](img, d, 1)
	case color.Gray16Model, color.Alpha16Model:
		return fromImage[uint16](img, d, 1)
	case color.YCbCrModel, color.CMYKModel:
		return fromImage[uint8](img, d, 3)
	case color.RGBA64Model, color.NRGBA64Model:
		return fromImage[uint16](img, d, 4)
	}
	return fromImage[uint8](img, d, 4)
}

func isNil(value any) bool {
	v := reflect.ValueOf(value)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

func fromImage[T uint8 | uint16](img image.Image, d *Device, channels int) *Array {
	bounds := img.Bounds()
	shape := []int{bounds.Dy(), bounds.Dx(), channels}
	if channels == 1 {
		shape = shape[:2]
	}
	a := (*array.Array)(d.Empty(DTypeOf[T](), shape...))
	err := a.Err()
	if err == nil {
		err = array.CheckHostRoom(a.Size() * a.DType().Size())
	}
	if err == nil && a.Size() > 0 {
		samples := make([]T, 0, a.Size())
		for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
			samples = appendRow(samples, img, y, channels)
		}
		err = a.Upload(0, array.BytesOf(samples))
	}
	if err != nil {
		a.Release()
	}
	return (*Array)(a.OrFail(array.WithOpName("from image", err)))
}

func appendRow[T uint8 | uint16](samples []T, img image.Image, y, channels int) []T {
	left, right, shift := img.Bounds().Min.X, img.Bounds().Max.X, 16-8*DTypeOf[T]().Size()
	pixel := straightColors(img)
	for x := left; x < right; x++ {
		c := pixel(x, y)
		samples = append(samples, []T{T(c.R >> shift), T(c.G >> shift), T(c.B >> shift), T(c.A >> shift)}[:channels]...)
	}
	return samples
}

// straightColors reads pixels without premultiplying those that are not, which
// would lose the color of the translucent. One channel comes out as red.
func straightColors(img image.Image) func(x, y int) color.NRGBA64 {
	widen := func(c color.NRGBA) color.NRGBA64 {
		return color.NRGBA64{R: uint16(c.R) * 0x101, G: uint16(c.G) * 0x101, B: uint16(c.B) * 0x101, A: uint16(c.A) * 0x101}
	}
	general := func(x, y int) color.NRGBA64 {
		switch c := img.At(x, y).(type) {
		case color.NRGBA:
			return widen(c)
		case color.Alpha, color.Alpha16:
			_, _, _, alpha := c.RGBA()
			return color.NRGBA64{R: uint16(alpha)}
		case nil: // of an empty palette
			return color.NRGBA64{}
		default:
			return color.NRGBA64Model.Convert(c).(color.NRGBA64)
		}
	}
	// These two spare an allocation for each pixel.
	switch img := img.(type) {
	case *image.NRGBA:
		return func(x, y int) color.NRGBA64 { return widen(img.NRGBAAt(x, y)) }
	case image.RGBA64Image:
		return func(x, y int) color.NRGBA64 {
			if c := img.RGBA64At(x, y); c.A == 0xffff {
				return color.NRGBA64(c)
			}
			return general(x, y)
		}
	}
	return general
}

// ToImage copies an array of Uint8 or Uint16 to an image. Its shape is (height,
// width) for gray, or has a last axis of 1, 3 or 4 channels, as [FromImage] gives.
// The result is an *[image.Gray], *[image.Gray16], *[image.NRGBA] or *[image.NRGBA64].
func ToImage(a *Array) (draw.Image, error) {
	if err := a.Err(); err != nil {
		return nil, err
	}
	shape, wide := append(a.Shape(), 1), a.DType() == Uint16
	switch {
	case !wide && a.DType() != Uint8:
		return nil, errs.New(ErrDType, "to image: an image cannot hold %s: scale to 0 to 255, and use AsType(Uint8)", a.DType())
	case a.Rank() < 2 || a.Rank() > 3 || shape[2] != 1 && shape[2] != 3 && shape[2] != 4:
		return nil, errs.New(ErrShape, "to image: %s is not (height, width), or that and 1, 3 or 4 channels", a)
	}
	var scope Scope
	defer scope.Release()
	a = scope.Use(a)
	if shape[2] == 3 {
		opaque := scope.Own(a.Device().Full(1<<(8*a.DType().Size())-1, a.DType()))
		a = Concat(2, a, opaque.BroadcastTo(shape[0], shape[1], 1))
	}
	if wide { // an image's samples are big-endian
		a = a.BitwiseLeftShift(8).BitwiseOr(a.BitwiseRightShift(8)).Ravel().Reinterpret(Uint8)
	}
	pix, err := ToSlice[uint8](a)
	if err != nil {
		return nil, array.WithOpName("to image", err)
	}
	bounds, stride := image.Rect(0, 0, shape[1], shape[0]), len(pix)/max(shape[0], 1)
	switch gray := shape[2] == 1; {
	case gray && wide:
		return &image.Gray16{Pix: pix, Stride: stride, Rect: bounds}, nil
	case gray:
		return &image.Gray{Pix: pix, Stride: stride, Rect: bounds}, nil
	case wide:
		return &image.NRGBA64{Pix: pix, Stride: stride, Rect: bounds}, nil
	}
	return &image.NRGBA{Pix: pix, Stride: stride, Rect: bounds}, nil
}
