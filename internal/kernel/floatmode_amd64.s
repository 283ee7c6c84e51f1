//go:build !purego

#include "textflag.h"

// func floatControl() uint64
TEXT ·floatControl(SB), NOSPLIT, $8-8
	STMXCSR (SP)
	MOVL    (SP), AX
	MOVQ    AX, ret+0(FP)
	RET

// func setFloatControl(control uint64)
TEXT ·setFloatControl(SB), NOSPLIT, $8-8
	MOVQ    control+0(FP), AX
	MOVL    AX, (SP)
	LDMXCSR (SP)
	RET
