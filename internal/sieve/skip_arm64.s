//go:build !purego

#include "textflag.h"

// NIBBLES splits the 16 bytes at place R1 of a text into their low halves in V0 and their high halves in V1.
#define NIBBLES(text) \
	ADD   R1, text, R6; \
	VLD1  (R6), [V0.B16]; \
	VUSHR $4, V0.B16, V1.B16; \
	VAND  V7.B16, V0.B16, V0.B16

// MEMBER sets all bits of a byte of out where the set has the byte that was split.
#define MEMBER(low, high, out) \
	VTBL   V0.B16, [low.B16], out.B16; \
	VTBL   V1.B16, [high.B16], V2.B16; \
	VCMTST V2.B16, out.B16, out.B16

// func skipNEON(text *byte, at, places int, sets *[4]byteSet, second, third int) int
TEXT ·skipNEON(SB), NOSPLIT, $0-56
	MOVD   text+0(FP), R0
	MOVD   at+8(FP), R1
	MOVD   places+16(FP), R2
	MOVD   sets+24(FP), R3
	MOVD   second+32(FP), R4
	MOVD   third+40(FP), R5
	ADD    R0, R4
	ADD    R0, R5
	VLD1.P 64(R3), [V16.B16, V17.B16, V18.B16, V19.B16]
	VLD1   (R3), [V20.B16, V21.B16, V22.B16, V23.B16]
	VMOVI  $15, V7.B16
	SUB    $16, R2

loop:
	CMP  R2, R1
	BGT  done
	NIBBLES(R0)
	MEMBER(V16, V17, V3)
	MEMBER(V22, V23, V5)
	NIBBLES(R4)
	MEMBER(V18, V19, V4)
	VAND V4.B16, V3.B16, V3.B16
	NIBBLES(R5)
	MEMBER(V20, V21, V4)
	VAND V4.B16, V3.B16, V3.B16
	VORR V5.B16, V3.B16, V3.B16
	VMOV V3.D[0], R6
	VMOV V3.D[1], R7
	CBNZ R6, found
	ADD  $8, R1
	MOVD R7, R6
	CBNZ R6, found
	ADD  $8, R1
	B    loop

found:
	RBIT R6, R6
	CLZ  R6, R6
	ADD  R6>>3, R1, R1

done:
	MOVD R1, ret+48(FP)
	RET
