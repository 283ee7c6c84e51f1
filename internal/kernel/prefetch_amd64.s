//go:build !purego

#include "textflag.h"

// func Prefetch(a []float64)
TEXT ·Prefetch(SB), NOSPLIT, $0-24
	MOVQ a_base+0(FP), AX
	MOVQ a_len+8(FP), BX
	JMP  test

line:
	PREFETCHT1 (AX)
	ADDQ       $64, AX
	SUBQ       $8, BX

test:
	CMPQ BX, $0
	JGT  line
	RET
