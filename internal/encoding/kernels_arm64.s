//go:build !purego

#include "textflag.h"

// LOAD8 puts the next eight numbers at R1, of R3 bytes each, in the 32-bit lanes of V2 and V3.
#define LOAD8 \
	TBNZ   $2, R3, words; \
	TBNZ   $1, R3, halves; \
	VLD1.P 8(R1), [V0.B8]; \
	VUXTL  V0.B8, V0.H8; \
	B      widen; \
words: \
	VLD1.P 32(R1), [V2.S4, V3.S4]; \
	B      loaded; \
halves: \
	VLD1.P 16(R1), [V0.H8]; \
widen: \
	VUXTL  V0.H4, V2.S4; \
	VUXTL2 V0.H8, V3.S4; \
loaded:

// func widenNEON(dst *int64, data unsafe.Pointer, n, width int, base int64)
TEXT ·widenNEON(SB), NOSPLIT, $0-40
	MOVD dst+0(FP), R0
	MOVD data+8(FP), R1
	MOVD n+16(FP), R2
	MOVD width+24(FP), R3
	MOVD base+32(FP), R4
	VDUP R4, V16.D2

loop:
	LOAD8
	VUADDW  V2.S2, V16.D2, V4.D2
	VUADDW2 V2.S4, V16.D2, V5.D2
	VUADDW  V3.S2, V16.D2, V6.D2
	VUADDW2 V3.S4, V16.D2, V7.D2
	VST1.P  [V4.D2, V5.D2, V6.D2, V7.D2], 64(R0)
	SUBS    $8, R2
	BNE     loop
	RET

// func widenCodesNEON(dst *uint32, codes unsafe.Pointer, n, width int)
TEXT ·widenCodesNEON(SB), NOSPLIT, $0-32
	MOVD dst+0(FP), R0
	MOVD codes+8(FP), R1
	MOVD n+16(FP), R2
	MOVD width+24(FP), R3

loop:
	LOAD8
	VST1.P [V2.S4, V3.S4], 32(R0)
	SUBS   $8, R2
	BNE    loop
	RET

// WITHIN leaves a lane its weight where its number lies within the span, and else 0.
#define WITHIN(v, weights) \
	VSUB  V16.S4, v.S4, v.S4; \
	VUMIN V17.S4, v.S4, V4.S4; \
	VCMEQ V4.S4, v.S4, v.S4; \
	VAND  weights.B16, v.B16, v.B16

// func scanBetweenNEON(out *int32, data unsafe.Pointer, n, width int, lo, span uint32, first int32, table *[256][8]uint8) int
TEXT ·scanBetweenNEON(SB), NOSPLIT, $0-64
	MOVD  out+0(FP), R0
	MOVD  data+8(FP), R1
	MOVD  n+16(FP), R2
	MOVD  width+24(FP), R3
	MOVWU lo+32(FP), R4
	VDUP  R4, V16.S4
	MOVWU span+36(FP), R4
	VDUP  R4, V17.S4
	MOVWU first+40(FP), R4
	VDUP  R4, V18.S4
	MOVD  table+48(FP), R5
	MOVD  $8, R4
	VDUP  R4, V19.S4
	MOVD  $0, R6

	// A row's weight is its bit and 256, so that their sum has the mask in its low byte and the count above that.
	VMOVQ $0x0000010200000101, $0x0000010800000104, V20
	VMOVQ $0x0000012000000110, $0x0000018000000140, V21

loop:
	LOAD8
	WITHIN(V2, V20)
	WITHIN(V3, V21)
	VADD    V2.S4, V3.S4, V2.S4
	VADDV   V2.S4, V2
	VMOV    V2.S[0], R4
	MVN     R4, R7
	AND     $255, R7
	ADD     R7<<3, R5, R7
	VLD1    (R7), [V0.B8]
	VUXTL   V0.B8, V0.H8
	VUADDW  V0.H4, V18.S4, V2.S4
	VUADDW2 V0.H8, V18.S4, V3.S4
	ADD     R6<<2, R0, R7
	VST1    [V2.S4, V3.S4], (R7)
	ADD     R4>>8, R6, R6
	VADD    V19.S4, V18.S4, V18.S4
	SUBS    $8, R2
	BNE     loop
	MOVD    R6, ret+56(FP)
	RET
