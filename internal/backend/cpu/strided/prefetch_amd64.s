//go:build !purego

#include "textflag.h"

// func Prefetch(address uintptr, bytes int)
TEXT ·Prefetch(SB), NOSPLIT, $0-16
	MOVQ address+0(FP), AX
	MOVQ bytes+8(FP), CX

line:
	PREFETCHT1 (AX)
	ADDQ       $64, AX
	SUBQ       $64, CX
	JGT        line
	RET
