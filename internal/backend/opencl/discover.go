package opencl

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/backend/opencl/clapi"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	cl "ndbridge/opencl"
)

const remedy = "install your GPU's OpenCL driver, or PoCL for the CPU " +
	"(on Debian and Ubuntu: apt-get install ocl-icd-libopencl1 pocl-opencl-icd)"

// The platforms that need special care.
const (
	oclgrind = "Oclgrind" // a simulator that is not safe for threads
	nvidia   = "NVIDIA CUDA"
	pocl     = "Portable Computing Language"
	rusticl  = "rusticl"
)

// LLVMpipe starts the name of Mesa's software device. It silently ends a work-item's
// loops after 65,535 rounds, so it gets a GPU's kernels whatever it calls itself.
const LLVMpipe = "llvmpipe"

// NVIDIA's driver starts a command unasked, so there a flush only adds to the cost
// of a small launch, and a stream of them shares one.
const nvidiaFlushGap = time.Millisecond

// computeCapabilityMajor, of cl_nv_device_attribute_query, gives a GPU's generation.
const computeCapabilityMajor cl.DeviceInfo = 0x4000

// Adapter is a device that has been found, and has no context yet.
type Adapter struct {
	id   cl.Device
	spec gpu.Spec
	// maxItems bounds each dimension of a work-group.
	maxItems [3]int
	// exactDivide says that divide and square root can be correctly rounded.
	exactDivide bool
}

// Info describes the device.
func (a *Adapter) Info() backend.Info { return a.spec.Info }

// Discover lists every device of every platform. An error says why some or all
// are missing or unusable, and comes with those that were found. Platforms are in
// order of name, because some loaders give them in the order of a directory's entries.
func Discover() ([]*Adapter, error) {
	host.Yield()
	platforms, err := cl.Platforms()
	if err != nil {
		return nil, errs.New(errs.ErrDevice, "%w; %s", err, remedy)
	}
	var adapters []*Adapter
	var failures []error
	for i, platform := range platforms {
		ids, err := platform.Devices()
		for _, id := range ids {
			adapter, failure := describe(id)
			if failure == nil {
				if adapters = append(adapters, adapter); adapter.Info().Unusable != "" {
					failure = errors.New(adapter.Info().Unusable)
				}
			}
			err = errors.Join(err, failure)
		}
		if err != nil {
			name, _ := platform.Name()
			failures = append(failures, errs.New(errs.ErrDriver, "OpenCL platform %d (%s): %w", i, cmp.Or(name, "unnamed"), err))
		}
	}
	if len(adapters) == 0 && len(failures) == 0 {
		return nil, errs.New(errs.ErrDevice, "no OpenCL driver offers a device; %s", remedy)
	}
	slices.SortStableFunc(adapters, func(a, b *Adapter) int { return cmp.Compare(a.Info().Platform, b.Info().Platform) })
	return adapters, errors.Join(failures...)
}

func describe(id cl.Device) (*Adapter, error) {
	var failure error
	number := func(property cl.DeviceInfo) int {
		value, err := id.Int(property)
		failure = cmp.Or(failure, err)
		return value
	}
	text := func(property cl.DeviceInfo) string {
		value, err := id.Text(property)
		failure = cmp.Or(failure, err)
		return value
	}
	raw := func(property cl.DeviceInfo, length int) []byte {
		value, err := id.Bytes(property)
		failure = cmp.Or(failure, err)
		return append(value, make([]byte, length)...)[:length]
	}

	extensions := strings.Fields(text(cl.DeviceExtensions))
	kind, version := number(cl.DeviceType), text(cl.DeviceVersion)
	a := &Adapter{id: id, exactDivide: number(cl.DeviceSingleFPConfig)&cl.FPCorrectlyRoundedDivideSqrt != 0}
	info, limits := &a.spec.Info, &a.spec.Limits
	*info = backend.Info{
		Name:        text(cl.DeviceName),
		Driver:      text(cl.DriverVersion),
		GPU:         kind&cl.DeviceTypeGPU != 0,
		FP64:        slices.Contains(extensions, "cl_khr_fp64"),
		Queued:      true,
		Compiles:    true,
		Unified:     number(cl.DeviceHostUnifiedMemory) != 0 || kind&cl.DeviceTypeCPU != 0,
		MemoryBytes: number(cl.DeviceGlobalMemSize),
		MaxAlloc:    number(cl.DeviceMaxMemAllocSize),
	}
	*limits = codegen.Limits{
		GPU:          info.GPU || strings.HasPrefix(info.Name, LLVMpipe),
		ComputeUnits: number(cl.DeviceMaxComputeUnits),
		MaxGroup:     number(cl.DeviceMaxWorkGroupSize),
		LocalBytes:   number(cl.DeviceLocalMemSize),
		ArgBytes:     number(cl.DeviceMaxParameterSize),
	}
	if info.GPU {
		limits.LaunchSteps = codegen.WatchdogSteps
	}
	sizes := raw(cl.DeviceMaxWorkItemSizes, 8*len(a.maxItems))
	for i := range a.maxItems {
		a.maxItems[i] = int(binary.NativeEndian.Uint64(sizes[8*i:]))
	}
	limits.MaxGroup = min(limits.MaxGroup, a.maxItems[0]) // our groups have one dimension
	littleEndian, compiles := number(cl.DeviceEndianLittle) != 0, number(cl.DeviceCompilerAvailable) != 0
	hasInt64 := text(cl.DeviceProfile) != "EMBEDDED_PROFILE" || slices.Contains(extensions, "cles_khr_int64")
	if slices.Contains(extensions, "cl_khr_device_uuid") {
		u := raw(cl.DeviceUUID, 16)
		info.UUID = fmt.Sprintf("%x-%x-%x-%x-%x", u[:4], u[4:6], u[6:8], u[8:10], u[10:])
	}
	if !strings.HasPrefix(version, "OpenCL 1.") {
		info.SharesMemory = number(cl.DeviceSVMCapabilities)&cl.DeviceSVMFineGrainBuffer != 0
	}
	if slices.Contains(extensions, "cl_nv_device_attribute_query") {
		limits.Hopper = number(computeCapabilityMajor) == codegen.HopperGeneration
	}
	platform, err := id.Platform()
	if err == nil {
		info.Platform, err = platform.Name()
	}
	if err := cmp.Or(failure, err); err != nil {
		return nil, err
	}
	switch {
	case strings.HasPrefix(version, "OpenCL 1.0"), strings.HasPrefix(version, "OpenCL 1.1"):
		return nil, fmt.Errorf("%s has %s, and 1.2 is needed", info.Name, version)
	case !littleEndian:
		return nil, fmt.Errorf("%s is big-endian, and the host is not", info.Name)
	case !compiles:
		return nil, fmt.Errorf("%s has no compiler", info.Name)
	case !hasInt64:
		// It stays in the list, since programs name the devices after it by number.
		info.Unusable = info.Name + " has no 64-bit integers"
	case info.Platform == oclgrind:
		clapi.Serialize()
	case info.Platform == nvidia:
		a.spec.FlushGap, a.spec.Courier = nvidiaFlushGap, true
	}
	// Mesa 22 crashes on a bundle, so a driver has them only once it has passed their tests.
	limits.Bundles = slices.Contains([]string{nvidia, pocl, oclgrind}, info.Platform)
	a.spec.CompilerKey = []string{a.options(ownDialect), info.Platform, info.Name, info.Driver, version}
	return a, nil
}
