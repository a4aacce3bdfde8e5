//go:build !purego

#include "textflag.h"

#define ADD_TAP(at, sum) \
	VMULPD at(SI)(AX*8), Y4, Y5; \
	VADDPD Y5, sum, sum

#define ADD_PAIR(at, sum) \
	VXORPD at(SI)(BX*8), Y6, Y5; \
	VADDPD at(SI)(AX*8), Y5, Y5; \
	VMULPD Y5, Y4, Y5;           \
	VADDPD Y5, sum, sum

// func sumBlocks(out, in unsafe.Pointer, blocks int, offsets *int, weights *float64, taps int, sign uint64, paired bool)
TEXT ·sumBlocks(SB), NOSPLIT, $0-57
	MOVQ         out+0(FP), DI
	MOVQ         in+8(FP), SI
	MOVQ         blocks+16(FP), CX
	MOVQ         offsets+24(FP), R8
	MOVQ         weights+32(FP), R9
	MOVQ         taps+40(FP), R10
	VBROADCASTSD sign+48(FP), Y6
	MOVBQZX      paired+56(FP), R11

block:
	MOVQ         (R8), AX
	VBROADCASTSD (R9), Y4
	VMULPD       0(SI)(AX*8), Y4, Y0
	VMULPD       32(SI)(AX*8), Y4, Y1
	VMULPD       64(SI)(AX*8), Y4, Y2
	VMULPD       96(SI)(AX*8), Y4, Y3
	MOVQ         $1, DX

tap:
	CMPQ         DX, R10
	JGE          store
	MOVQ         (R8)(DX*8), AX
	VBROADCASTSD (R9)(DX*8), Y4
	TESTQ        R11, R11
	JNZ          pair
	ADD_TAP(0, Y0)
	ADD_TAP(32, Y1)
	ADD_TAP(64, Y2)
	ADD_TAP(96, Y3)
	INCQ         DX
	JMP          tap

pair:
	MOVQ 8(R8)(DX*8), BX
	ADD_PAIR(0, Y0)
	ADD_PAIR(32, Y1)
	ADD_PAIR(64, Y2)
	ADD_PAIR(96, Y3)
	ADDQ $2, DX
	JMP  tap

store:
	VMOVUPD Y0, 0(DI)
	VMOVUPD Y1, 32(DI)
	VMOVUPD Y2, 64(DI)
	VMOVUPD Y3, 96(DI)
	ADDQ    $128, SI
	ADDQ    $128, DI
	DECQ    CX
	JNZ     block
	VZEROUPPER
	RET
