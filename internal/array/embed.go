package bridge

import (
	"ndbridge/internal/device"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
	"ndbridge/internal/hosted"
	"ndbridge/internal/lazy"
	"ndbridge/internal/op"
)

func init() {
	hosted.Bridge = hosted.API[*Array, *Device]{
		ReleaseByHand: func() { releasedByHand = true },
		LoseOpenCL: func(reason error) {
			openCLDevices = func() ([]*Device, error) { return nil, reason }
		},
		HaltOpenCL: haltOpenCL,
		Device:     deviceByNumber,
		Number:     (*Device).number,
		Info:       func(d *Device) device.Info { return d.info },
		Engine:     func(d *Device) (*lazy.Engine, error) { return d.engine() },
		Unwrap:     func(a *Array) *lazy.Array { return &a.view },
		Wrap:       wrap,
		Fail:       failed,
		EndView:    (*Array).endLoan,
		Apply:      func(o op.Op, operands []any) *Array { return apply(o, operands...) },
		ApplyInto:  applyInto,
		Typed:      func(t DType, bits dtype.Bits) any { return typed(t, bits) },
		ResultType: resultType,
		Upload:     (*Array).upload,
		Download:   (*Array).download,
		Read:       (*Array).read,
	}
}

func haltOpenCL() {
	for _, d := range Devices()[1:] {
		if engine := d.opened.Load(); engine != nil {
			engine.Halt()
		}
	}
}

func (d *Device) number() int {
	if d.fp64 == d.info.FP64 {
		return 2 * d.position
	}
	return 2*d.position + 1
}

func deviceByNumber(number int) (*Device, error) {
	d := CPU()
	if position := number >> 1; position != 0 {
		found, err := openCLDevices()
		if position < 0 || position > len(found) {
			if err == nil {
				err = errs.New(ErrDevice, "there is no device opencl:%d", position-1)
			}
			return nil, err
		}
		d = found[position-1]
	}
	if number&1 == 1 {
		d = d.single
	}
	return d, nil
}

func wrap(d *Device, t DType, fill func(*lazy.Engine, *lazy.Array) error) *Array {
	a := &Array{device: d}
	engine, err := d.engine()
	if err == nil {
		err = d.admit(t)
	}
	if err == nil {
		err = fill(engine, &a.view)
	}
	return a.made("wrap", nil, err)
}
