package gpu

import (
	"time"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/host"
	"ndbridge/internal/profile"
)

// Load builds source, or finds it in memory or on disk.
func (d *Device) Load(source string) (codegen.Module, error) {
	if err := d.SendBatch(); err != nil {
		return nil, err
	}
	return d.load(source)
}

func (d *Device) load(source string) (codegen.Module, error) {
	if m, loaded := d.modules[source]; loaded {
		return m, nil
	}
	host.Yield()
	start := time.Now()
	var program Program
	var err error
	file := cacheFileFor(append([]string{source}, d.spec.CompilerKey...))
	binary := file.read()
	if len(binary) > 0 {
		program, err = d.driver.Reload(binary)
	}
	if len(binary) == 0 || err != nil {
		if program, err = d.driver.Compile(source); err != nil {
			return nil, err
		}
		backend.KernelsCompiled.Add(1)
		file.write(program.Binary)
		profile.RecordCompile("from source", 1, start)
	} else {
		profile.RecordCompile("from the cache", 0, start)
	}
	d.modules[source] = module{program, d}
	return d.modules[source], nil
}

// module is a built program. It lives as long as its device.
type module struct {
	Program
	device *Device
}

func (m module) Entry(name string) (codegen.Entry, error) {
	e, err := m.Program.Entry(name)
	return entry{e, m.device}, err
}

type entry struct {
	codegen.Entry
	device *Device
}

func (e entry) Enqueue(global, local []int, args ...[]byte) error {
	if err := e.device.SendBatch(); err != nil {
		return err
	}
	if err := e.Entry.Enqueue(global, local, args...); err != nil {
		return err
	}
	return e.device.Launched()
}
