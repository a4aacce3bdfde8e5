package main

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"syscall"

	"ndbridge/internal/array"
	"ndbridge/internal/atomicfile"
	"ndbridge/internal/errs"
	"ndbridge/internal/host"
	"ndbridge/npy"
)

func init() { register(fileFunctions) }

// fileFunctions take the key of a stream. Those that give []any start a coroutine.
var fileFunctions = map[string]any{
	// size counts the prefix, which Python has read already. It is negative if unknown.
	"load": func(key int, prefix readable, size int, d *array.Device) ([]any, error) {
		if size < 0 {
			size = array.UnknownSize
		}
		return start(key, func(s *stream) (any, error) {
			return array.ReadNPY(io.MultiReader(bytes.NewReader(prefix), s), int64(size), d)
		})
	},
	"map_file": func(path readable, mode array.MapMode) (*array.Array, error) {
		return array.MapFile(string(path), mode)
	},
	"is_mapped_from": (*array.Array).IsMappedFrom,
	"list_members": func(key, size int) ([]any, error) {
		return inArchive(key, size, func(archive *npy.Archive) (any, error) { return archive.Names(), nil })
	},
	// This gives the size of a member whose dtype only NumPy holds.
	"load_member": func(key, size int, name string, d *array.Device) ([]any, error) {
		return inArchive(key, size, func(archive *npy.Archive) (any, error) {
			a, err := array.ReadMember(archive, name, d)
			if errors.Is(err, errs.ErrForeignDType) {
				_, size, err := archive.Open(name)
				return int(size), err
			}
			return a, err
		})
	},
	"read_member": func(key, size int, name string, dst writable) ([]any, error) {
		return inArchive(key, size, func(archive *npy.Archive) (any, error) {
			member, _, err := archive.Open(name)
			if err == nil {
				_, err = io.ReadFull(member, dst)
			}
			return nil, err
		})
	},

	"save": func(key int, a *array.Array) ([]any, error) {
		return start(key, func(s *stream) (any, error) {
			if s.member != nil {
				return nil, a.WriteNPY(s.member)
			}
			file := bufio.NewWriterSize(s, 1<<10) // A small array then takes one request.
			if err := a.WriteNPY(file); err != nil {
				return nil, err
			}
			return nil, file.Flush()
		})
	},
	"write_member": func(key int, data readable) ([]any, error) {
		return start(key, func(s *stream) (any, error) { return s.member.Write(data) })
	},
	"check_member_name": func(name string) error { return npy.CheckName(name) },
	"begin_archive": func(key int, seekable, compress bool) {
		if s := streamOf(key); seekable {
			s.writer = npy.NewSeekingArchiveWriter(s, compress)
		} else {
			s.writer = npy.NewArchiveWriter(s, compress)
		}
	},
	"add_member": func(key int, name string) ([]any, error) {
		return start(key, func(s *stream) (_ any, err error) {
			s.member, err = s.writer.Create(name)
			return nil, err
		})
	},
	"end_archive": func(key int) ([]any, error) {
		return start(key, func(s *stream) (any, error) { return nil, s.writer.Close() })
	},

	// These two give a descriptor or zero, or else a negated errno.
	"create_draft": func(key int, path readable) (int, error) {
		host.Yield()
		draft, err := atomicfile.Create(string(path))
		if streamOf(key).draft = draft; err != nil {
			return negatedErrno(err)
		}
		return int(draft.Fd()), nil
	},
	"commit_draft": func(key int) (int, error) {
		host.Yield()
		return negatedErrno(streamOf(key).draft.Commit())
	},
}

// inArchive reads the directory on first use, which in a forked child is again.
func inArchive(key, size int, work func(*npy.Archive) (any, error)) ([]any, error) {
	return start(key, func(s *stream) (_ any, err error) {
		if s.archive == nil {
			if s.archive, err = npy.OpenArchive(s, int64(size)); err != nil {
				return nil, err
			}
		}
		return work(s.archive)
	})
}

func negatedErrno(err error) (int, error) {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return -int(errno), nil
	}
	return 0, err
}
