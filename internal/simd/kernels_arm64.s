//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Each kernel takes n rows, a multiple of eight.

// FOLD ORs the two words of V31 into R0.
#define FOLD \
	VMOV V31.D[0], R0; \
	VMOV V31.D[1], R1; \
	ORR  R1, R0

// OVERFLOW sets the sign of a word of V31 where x differs in its sign from both y and z. It overwrites those.
#define OVERFLOW(x, y, z) \
	VEOR x.B16, y.B16, y.B16; \
	VEOR x.B16, z.B16, z.B16; \
	VAND y.B16, z.B16, z.B16; \
	VORR z.B16, V31.B16, V31.B16

// func addKernel(dst, a, b *int64, n int) int64
TEXT ·addKernel(SB), NOSPLIT, $0-40
	MOVD dst+0(FP), R0
	MOVD a+8(FP), R1
	MOVD b+16(FP), R2
	MOVD n+24(FP), R3
	VEOR V31.B16, V31.B16, V31.B16

loop:
	VLD1.P 32(R1), [V0.D2, V1.D2]
	VLD1.P 32(R2), [V2.D2, V3.D2]
	VADD   V2.D2, V0.D2, V4.D2
	VADD   V3.D2, V1.D2, V5.D2
	VST1.P [V4.D2, V5.D2], 32(R0)
	OVERFLOW(V4, V0, V2)
	OVERFLOW(V5, V1, V3)
	SUBS   $4, R3
	BNE    loop
	FOLD
	MOVD   R0, ret+32(FP)
	RET

// func subtractKernel(dst, a, b *int64, n int) int64
TEXT ·subtractKernel(SB), NOSPLIT, $0-40
	MOVD dst+0(FP), R0
	MOVD a+8(FP), R1
	MOVD b+16(FP), R2
	MOVD n+24(FP), R3
	VEOR V31.B16, V31.B16, V31.B16

loop:
	VLD1.P 32(R1), [V0.D2, V1.D2]
	VLD1.P 32(R2), [V2.D2, V3.D2]
	VSUB   V2.D2, V0.D2, V4.D2
	VSUB   V3.D2, V1.D2, V5.D2
	VST1.P [V4.D2, V5.D2], 32(R0)
	OVERFLOW(V0, V2, V4)
	OVERFLOW(V1, V3, V5)
	SUBS   $4, R3
	BNE    loop
	FOLD
	MOVD   R0, ret+32(FP)
	RET

// PACK checks the size of two values, and makes room below them for a count of one.
#define PACK(v) \
	VADD V29.D2, v.D2, V4.D2; \
	VORR V4.B16, V31.B16, V31.B16; \
	VSHL $const_countBits, v.D2, v.D2; \
	VORR V30.B16, v.B16, v.B16

#define SUM(group, low, high) \
	VCMEQ group.D2, V2.D2, V4.D2; \
	VCMEQ group.D2, V3.D2, V5.D2; \
	VAND  V0.B16, V4.B16, V4.B16; \
	VAND  V1.B16, V5.B16, V5.B16; \
	VADD  V4.D2, low.D2, low.D2; \
	VADD  V5.D2, high.D2, high.D2

#define CLEAR_TOTALS \
	VMOVI $0, V16.B16; \
	VMOVI $0, V17.B16; \
	VMOVI $0, V18.B16; \
	VMOVI $0, V19.B16; \
	VMOVI $0, V20.B16; \
	VMOVI $0, V21.B16; \
	VMOVI $0, V22.B16; \
	VMOVI $0, V23.B16

#define STORE_TOTALS \
	VST1.P [V16.B16, V17.B16, V18.B16, V19.B16], 64(R0); \
	VST1   [V20.B16, V21.B16, V22.B16, V23.B16], (R0)

// func sumKernel(sums *[4]int64, groups *int32, values *int64, n, first int) int64
TEXT ·sumKernel(SB), NOSPLIT, $0-48
	MOVD  sums+0(FP), R0
	MOVD  groups+8(FP), R1
	MOVD  values+16(FP), R2
	MOVD  n+24(FP), R3
	MOVD  first+32(FP), R4
	MOVD  $1, R5
	VDUP  R5, V30.D2
	VSHL  $const_valueBits, V30.D2, V29.D2
	VDUP  R4, V24.D2
	VADD  V30.D2, V24.D2, V25.D2
	VADD  V30.D2, V25.D2, V26.D2
	VADD  V30.D2, V26.D2, V27.D2
	VMOVI $0, V31.B16
	CLEAR_TOTALS

loop:
	VLD1.P 32(R2), [V0.D2, V1.D2]
	VLD1.P 16(R1), [V3.S4]
	VUXTL  V3.S2, V2.D2
	VUXTL2 V3.S4, V3.D2
	PACK(V0)
	PACK(V1)
	SUM(V24, V16, V17)
	SUM(V25, V18, V19)
	SUM(V26, V20, V21)
	SUM(V27, V22, V23)
	SUBS   $4, R3
	BNE    loop
	STORE_TOTALS
	FOLD
	MOVD   R0, ret+40(FP)
	RET

#define COUNT(group, low, high) \
	VCMEQ group.S4, V0.S4, V2.S4; \
	VCMEQ group.S4, V1.S4, V3.S4; \
	VSUB  V2.S4, low.S4, low.S4; \
	VSUB  V3.S4, high.S4, high.S4

// func countKernel(counts *[4][8]int32, groups *int32, n, first int)
TEXT ·countKernel(SB), NOSPLIT, $0-32
	MOVD counts+0(FP), R0
	MOVD groups+8(FP), R1
	MOVD n+16(FP), R3
	MOVD first+24(FP), R4
	MOVD $1, R5
	VDUP R5, V30.S4
	VDUP R4, V24.S4
	VADD V30.S4, V24.S4, V25.S4
	VADD V30.S4, V25.S4, V26.S4
	VADD V30.S4, V26.S4, V27.S4
	CLEAR_TOTALS

loop:
	VLD1.P 32(R1), [V0.S4, V1.S4]
	COUNT(V24, V16, V17)
	COUNT(V25, V18, V19)
	COUNT(V26, V20, V21)
	COUNT(V27, V22, V23)
	SUBS   $8, R3
	BNE    loop
	STORE_TOTALS
	RET
