//go:build !purego

#include "textflag.h"

// func Prefetch(a []float64)
TEXT ·Prefetch(SB), NOSPLIT, $0-24
	MOVD a_base+0(FP), R0
	MOVD a_len+8(FP), R1
	B    test

line:
	PRFM (R0), PLDL2KEEP
	ADD  $64, R0
	SUB  $8, R1

test:
	CMP $0, R1
	BGT line
	RET
