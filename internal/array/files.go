package array //bridge:export

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"ndbridge/internal/atomicfile"
	"ndbridge/internal/errs"
	"ndbridge/npy"
)

// LoadFile is [Load] from a .npy file.
func LoadFile(path string, d *Device) (a *Array, err error) {
	err = readFile(path, func(file *os.File, size int64) (err error) {
		a, err = ReadNPY(file, size, d)
		return err
	})
	return a, WithOpName("load "+path, err)
}

// SaveFile is [Save] to a .npy file. The file is replaced in one step, so a
// failure or a crash leaves the old one as it was. Links are followed. The mode
// is kept, and the owner where that is allowed.
func SaveFile(path string, a *Array) error {
	if err := a.Err(); err != nil {
		return err
	}
	return WithOpName("save "+path, atomicfile.Write(path, a.writeTo))
}

// LoadArchive reads every array of a .npz file, compressed or not, as [Load]
// does. The keys are the arrays' names. A member that no Array can hold, such as
// a string or a date, is a failed array, whose Err says why.
func LoadArchive(path string, d *Device) (map[string]*Array, error) {
	arrays := map[string]*Array{}
	err := readFile(path, func(file *os.File, size int64) error {
		archive, err := npy.OpenArchive(file, size)
		if err != nil {
			return err
		}
		for _, name := range archive.Names() {
			arrays[name], err = ReadMember(archive, name, d)
			if errors.Is(err, errs.ErrForeignDType) {
				arrays[name] = Failed(WithOpName("load "+path, fmt.Errorf("array %q: %w", name, err)))
			} else if err != nil {
				return fmt.Errorf("array %q: %w", name, err)
			}
		}
		return nil
	})
	if err != nil {
		for _, a := range arrays {
			a.Release()
		}
		return nil, WithOpName("load "+path, err)
	}
	return arrays, nil
}

// SaveArchive writes named arrays to a .npz file, as numpy.savez does. It
// replaces the file as [SaveFile] does.
func SaveArchive(path string, arrays map[string]*Array) error {
	names := slices.Sorted(maps.Keys(arrays))
	for _, name := range names {
		if err := arrays[name].Err(); err != nil {
			return err
		}
	}
	return WithOpName("save "+path, atomicfile.Write(path, func(w io.Writer) error {
		archive := npy.NewArchiveWriter(w, false)
		if file, seeks := w.(io.WriteSeeker); seeks {
			archive = npy.NewSeekingArchiveWriter(file, false)
		}
		for _, name := range names {
			member, err := archive.Create(name)
			if err == nil {
				err = arrays[name].writeTo(member)
			}
			if err != nil {
				return err
			}
		}
		return archive.Close()
	}))
}

func readFile(path string, read func(file *os.File, size int64) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return read(file, UnknownSize)
	}
	return read(file, info.Size())
}
