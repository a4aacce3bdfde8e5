// Package nvrtc turns kernels into machine code with NVIDIA's run-time compiler,
// which needs no GPU. It takes CUDA C++, and OpenCL C by way of Translate.
package nvrtc

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"ndbridge/internal/backend/cuda/cuapi"
	"ndbridge/internal/errs"
)

var library = cuapi.Library{Companions: []string{"libnvrtc-builtins.so.*"}}

var (
	getErrorString       = library.Func("nvrtcGetErrorString")
	version              = library.Func("nvrtcVersion")
	getNumSupportedArchs = library.Func("nvrtcGetNumSupportedArchs")
	getSupportedArchs    = library.Func("nvrtcGetSupportedArchs")
	createProgram        = library.Func("nvrtcCreateProgram")
	destroyProgram       = library.Func("nvrtcDestroyProgram")
	addNameExpression    = library.Func("nvrtcAddNameExpression")
	compileProgram       = library.Func("nvrtcCompileProgram")
	getLoweredName       = library.Func("nvrtcGetLoweredName")

	logOutput   = output{library.Func("nvrtcGetProgramLogSize"), library.Func("nvrtcGetProgramLog")}
	cubinOutput = output{library.Func("nvrtcGetCUBINSize"), library.Func("nvrtcGetCUBIN")}
	ptxOutput   = output{library.Func("nvrtcGetPTXSize"), library.Func("nvrtcGetPTX")}
)

// output is the two functions that fetch one product of a compile.
type output struct{ size, fetch *cuapi.Func }

func (o output) of(program uintptr) ([]byte, error) {
	var size int
	if err := o.size.Call(program, uintptr(unsafe.Pointer(&size))); err != nil {
		return nil, err
	}
	data := make([]byte, size+1)
	return data[:size], o.fetch.Call(program, uintptr(unsafe.Pointer(&data[0])))
}

// Compiler compiles for one architecture.
type Compiler struct {
	// Key is all, besides the source, that the machine code depends on.
	Key    []string
	target string
	output output
}

var opening struct {
	sync.Once
	err error
}

// New finds a compiler whose code runs under a driver, on a GPU of a compute
// capability such as 90. Of a process's calls, the first chooses the library.
func New(driver cuapi.Version, capability int) (*Compiler, error) {
	opening.Do(func() {
		library.Describe = func(status int) string { return getErrorString.Text(uintptr(status)) }
		var files []string
		for major := driver.Major(); major >= cuapi.OldestMajor; major-- {
			files = append(files, fmt.Sprint("libnvrtc.so.", major))
		}
		opening.err = library.Open(files...)
	})
	if opening.err != nil {
		return nil, errs.New(errs.ErrUnsupported, "kernels on a cuda device need NVIDIA's compiler, NVRTC: "+
			"pip install 'ndbridge[%s]', or name its folder in NDBRIDGE_CUDA_PATH (%w)", extra(driver), opening.err)
	}
	var major, minor, count int32
	err := version.Call(uintptr(unsafe.Pointer(&major)), uintptr(unsafe.Pointer(&minor)))
	if err == nil {
		err = getNumSupportedArchs.Call(uintptr(unsafe.Pointer(&count)))
	}
	known := make([]int32, count+1)
	if err == nil {
		err = getSupportedArchs.Call(uintptr(unsafe.Pointer(&known[0])))
	}
	if err != nil {
		return nil, errs.New(errs.ErrDriver, "%w", err)
	}
	c := &Compiler{target: fmt.Sprint("sm_", capability), output: cubinOutput}
	switch best := slices.Max(slices.DeleteFunc(known, func(arch int32) bool { return int(arch) > capability })); {
	case best == 0:
		return nil, errs.New(errs.ErrUnsupported, "NVRTC %d.%d does not compile for compute capability %d.%d: install an older one",
			major, minor, capability/10, capability%10)
	case int(best) < capability: // the driver finishes the work for a GPU that is newer than the compiler
		c.target, c.output = fmt.Sprint("compute_", best), ptxOutput
	}
	c.Key = []string{fmt.Sprintf("NVRTC %d.%d", major, minor), c.target, prelude, translatorVersion}
	return c, nil
}

// extra names the optional dependencies of the Python package that suit a driver.
func extra(driver cuapi.Version) string {
	if driver.Major() == cuapi.OldestMajor {
		return "cuda12"
	}
	return "cuda"
}

// CompileOpenCL builds OpenCL C as codegen.Target.Load promises.
func (c *Compiler) CompileOpenCL(source string) ([]byte, error) {
	contracts := !strings.Contains(source, "#pragma OPENCL FP_CONTRACT OFF")
	options := []string{"--device-as-default-execution-space", "--disable-warnings", fmt.Sprint("--fmad=", contracts)}
	code, _, err := c.compile(Translate(source), options)
	return code, err
}

// compile returns the code, and the symbol of each of some expressions. NVRTC's
// defaults are exact division and square roots, and no flushing of subnormals.
func (c *Compiler) compile(source string, options []string, expressions ...string) (code []byte, symbols []string, err error) {
	var program uintptr
	err = createProgram.Call(uintptr(unsafe.Pointer(&program)), uintptr(unsafe.Pointer(cuapi.CString(source))),
		uintptr(unsafe.Pointer(cuapi.CString("kernel.cu"))), 0, 0, 0)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = destroyProgram.Call(uintptr(unsafe.Pointer(&program))) }()
	for _, expression := range expressions {
		if err := addNameExpression.Call(program, uintptr(unsafe.Pointer(cuapi.CString(expression)))); err != nil {
			return nil, nil, err
		}
	}
	texts := []*byte{cuapi.CString("--gpu-architecture=" + c.target), cuapi.CString("--std=c++17")}
	for _, option := range options {
		texts = append(texts, cuapi.CString(option))
	}
	err = compileProgram.Call(program, uintptr(len(texts)), uintptr(unsafe.Pointer(&texts[0])))
	runtime.KeepAlive(texts)
	if err != nil {
		log, _ := logOutput.of(program)
		return nil, nil, errs.New(errs.ErrBuild, "the kernel does not build (%s):\n%s", err.Error(), unix.ByteSliceToString(log))
	}
	for _, expression := range expressions {
		var symbol *byte
		err := getLoweredName.Call(program, uintptr(unsafe.Pointer(cuapi.CString(expression))), uintptr(unsafe.Pointer(&symbol)))
		if err != nil {
			return nil, nil, err
		}
		symbols = append(symbols, unix.BytePtrToString(symbol))
	}
	code, err = c.output.of(program)
	return code, symbols, err
}

// includeOptions name the folders where headers such as cuda_fp16.h may be.
func includeOptions() (options []string) {
	for _, folder := range slices.Concat([]string{library.Folder}, cuapi.WheelFolders(), []string{"/usr/local/cuda/lib64"}) {
		if folder != "" {
			options = append(options, "--include-path="+filepath.Join(folder, "..", "include"))
		}
	}
	return options
}
