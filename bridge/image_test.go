package bridge_test

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"testing"

	"ndbridge/bridge"
)

func TestImagesSurvivePNG(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *bridge.Device) {
		s := scoped(t)
		for _, of := range []bridge.DType{bridge.Uint8, bridge.Uint16} {
			samples := anyBits(s, d, of, 5, 12).Reshape(5, 3, 4).Transpose(1, 0, 2)
			for _, channels := range []any{0, bridge.Span(0, 1), bridge.Span(0, 3), bridge.All()} {
				a := samples.Index(bridge.Ellipsis, channels)
				img, err := bridge.ToImage(a)
				must(t, err)
				var file bytes.Buffer
				must(t, png.Encode(&file, img))
				decoded, err := png.Decode(&file)
				must(t, err)
				back := s.Own(bridge.FromImage(decoded, d))
				if channels == bridge.Span(0, 3) {
					want(t, back.Index(bridge.Ellipsis, 3).BitwiseInvert().Any(), []bool{false})
					back = back.Index(bridge.Ellipsis, channels)
				}
				wantSame(t, back, a.Squeeze())
			}
		}
	})
}

func TestEachKindOfImage(t *testing.T) {
	one := image.Rect(-1, 2, 0, 3)
	for _, c := range []struct {
		img      image.Image
		expected []uint8
	}{
		{&image.RGBA{Pix: []uint8{0, 51, 51, 51}, Rect: one}, []uint8{0, 255, 255, 51}},
		{&image.Alpha{Pix: []uint8{9}, Rect: one}, []uint8{9}},
		{&image.CMYK{Pix: []uint8{255, 0, 0, 0}, Rect: one}, []uint8{0, 255, 255}},
		{&image.YCbCr{Y: []uint8{90}, Cb: []uint8{128}, Cr: []uint8{128}, Rect: one}, []uint8{90, 90, 90}},
		{&image.Paletted{Pix: []uint8{0}, Rect: one, Palette: color.Palette{color.NRGBA{1, 2, 3, 0}}}, []uint8{1, 2, 3, 0}},
		{(&image.Gray{Pix: []uint8{1, 2, 3, 4}, Stride: 2, Rect: image.Rect(0, 0, 2, 2)}).SubImage(image.Rect(1, 0, 2, 2)), []uint8{2, 4}},
	} {
		want(t, bridge.FromImage(c.img, cpu), c.expected)
	}
	want(t, bridge.FromImage(&image.Gray16{Pix: []uint8{1, 2}, Rect: one}, cpu), []uint16{0x102}, 1, 1)

	_, err := bridge.ToImage(cpu.Ones(bridge.Float32, 2, 2))
	wantError(t, err, bridge.ErrDType, "AsType(Uint8)")
	_, err = bridge.ToImage(cpu.Ones(bridge.Uint8, 3, 5, 5))
	wantError(t, err, bridge.ErrShape, "channels")
}
