#include "textflag.h"

// void noteSender(int sig, siginfo_t *info, void *context), called by the kernel.
TEXT noteSender<>(SB), NOSPLIT|NOFRAME, $0
	MOVWU R0, R9
	MOVWU 8(R1), R10  // si_code
	MOVWU 16(R1), R11 // si_pid
	ORR   R10<<32, R11, R10
	MOVD  $·lastSenders(SB), R11
	MOVD  R10, (R11)(R9<<3)
	MOVD  $·nextHandlers(SB), R11
	MOVD  (R11)(R9<<3), R16
	JMP   (R16)

// func noteSenderAddress() uintptr
TEXT ·noteSenderAddress(SB), NOSPLIT, $0-8
	MOVD $noteSender<>(SB), R0
	MOVD R0, ret+0(FP)
	RET
