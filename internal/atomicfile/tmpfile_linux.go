package atomicfile

import "golang.org/x/sys/unix"

const tmpfile = unix.O_TMPFILE
