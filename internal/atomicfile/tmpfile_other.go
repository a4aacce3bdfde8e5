//go:build !linux

package atomicfile

// Opening a folder for writing fails, which leads to a named draft.
const tmpfile = 0
