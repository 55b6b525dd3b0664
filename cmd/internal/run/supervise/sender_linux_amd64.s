#include "textflag.h"

// void noteSender(int sig, siginfo_t *info, void *context), called by the kernel.
TEXT noteSender<>(SB), NOSPLIT|NOFRAME, $0
	MOVL DI, R8
	MOVL 8(SI), R9   // si_code
	MOVL 16(SI), R10 // si_pid
	SHLQ $32, R9
	ORQ  R10, R9
	LEAQ ·lastSenders(SB), R10
	MOVQ R9, (R10)(R8*8)
	LEAQ ·nextHandlers(SB), R10
	MOVQ (R10)(R8*8), R10
	JMP  R10

// func noteSenderAddress() uintptr
TEXT ·noteSenderAddress(SB), NOSPLIT, $0-8
	LEAQ noteSender<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET
