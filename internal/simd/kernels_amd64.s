//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Each kernel takes n rows, a multiple of eight. R9 counts those that are done.

#define BROADCAST32(from, x, y) \
	VMOVD        from, x; \
	VPBROADCASTD x, y

#define BROADCAST64(from, x, y) \
	VMOVQ        from, x; \
	VPBROADCASTQ x, y

// FOLD ORs the four words of a register into AX.
#define FOLD(x, y) \
	VEXTRACTI128 $1, y, X0; \
	VPOR         x, X0, X0; \
	VPSHUFD      $0x4E, X0, X1; \
	VPOR         X1, X0, X0; \
	VMOVQ        X0, AX

#define NEXT(rows, label) \
	ADDQ $rows, R9; \
	CMPQ R9, CX; \
	JB   label

// func addKernel(dst, a, b *int64, n int) int64
TEXT ·addKernel(SB), NOSPLIT, $0-40
	MOVQ  dst+0(FP), DI
	MOVQ  a+8(FP), SI
	MOVQ  b+16(FP), BX
	MOVQ  n+24(FP), CX
	XORQ  R9, R9
	VPXOR Y7, Y7, Y7

loop:
	VMOVDQU (SI)(R9*8), Y0
	VMOVDQU (BX)(R9*8), Y1
	VPADDQ  Y1, Y0, Y2
	VMOVDQU Y2, (DI)(R9*8)
	VPXOR   Y2, Y0, Y0
	VPXOR   Y2, Y1, Y1
	VPAND   Y1, Y0, Y0
	VPOR    Y0, Y7, Y7
	NEXT(4, loop)
	FOLD(X7, Y7)
	MOVQ    AX, ret+32(FP)
	VZEROUPPER
	RET

// func subtractKernel(dst, a, b *int64, n int) int64
TEXT ·subtractKernel(SB), NOSPLIT, $0-40
	MOVQ  dst+0(FP), DI
	MOVQ  a+8(FP), SI
	MOVQ  b+16(FP), BX
	MOVQ  n+24(FP), CX
	XORQ  R9, R9
	VPXOR Y7, Y7, Y7

loop:
	VMOVDQU (SI)(R9*8), Y0
	VMOVDQU (BX)(R9*8), Y1
	VPSUBQ  Y1, Y0, Y2
	VMOVDQU Y2, (DI)(R9*8)
	VPXOR   Y0, Y1, Y1
	VPXOR   Y0, Y2, Y2
	VPAND   Y1, Y2, Y0
	VPOR    Y0, Y7, Y7
	NEXT(4, loop)
	FOLD(X7, Y7)
	MOVQ    AX, ret+32(FP)
	VZEROUPPER
	RET

// func multiplyAVX2(dst, a, b *int64, n int) (allA, allB int64)
TEXT ·multiplyAVX2(SB), NOSPLIT, $0-48
	MOVQ  dst+0(FP), DI
	MOVQ  a+8(FP), SI
	MOVQ  b+16(FP), BX
	MOVQ  n+24(FP), CX
	XORQ  R9, R9
	VPXOR Y6, Y6, Y6
	VPXOR Y7, Y7, Y7

loop:
	VMOVDQU  (SI)(R9*8), Y0
	VMOVDQU  (BX)(R9*8), Y1
	VPOR     Y0, Y6, Y6
	VPOR     Y1, Y7, Y7
	VPSRLQ   $32, Y0, Y2     // AVX2 multiplies only halves
	VPSRLQ   $32, Y1, Y3
	VPMULUDQ Y1, Y2, Y2
	VPMULUDQ Y0, Y3, Y3
	VPMULUDQ Y1, Y0, Y0
	VPADDQ   Y3, Y2, Y2
	VPSLLQ   $32, Y2, Y2
	VPADDQ   Y2, Y0, Y0
	VMOVDQU  Y0, (DI)(R9*8)
	NEXT(4, loop)
	FOLD(X6, Y6)
	MOVQ     AX, allA+32(FP)
	FOLD(X7, Y7)
	MOVQ     AX, allB+40(FP)
	VZEROUPPER
	RET

// EMIT appends to the DX positions at DI those of the next eight at R8 whose bit of AX is 0, by way of the table at R10.
// It stores all eight lanes, and so overwrites only positions that it has read, if the output is the selection.
#define EMIT \
	VPMOVZXBD (R10)(AX*8), Y1; \
	VPERMD    (R8)(R9*4), Y1, Y1; \
	VMOVDQU   Y1, (DI)(DX*4); \
	XORL      $255, AX; \
	POPCNTL   AX, AX; \
	ADDQ      AX, DX

#define SELECT(compare) \
	VMOVDQU   (BX)(R9*8), Y0; \
	VMOVDQU   32(BX)(R9*8), Y1; \
	compare   (SI)(R9*8), Y0, Y0; \
	compare   32(SI)(R9*8), Y1, Y1; \
	VMOVMSKPD Y0, AX; \
	VMOVMSKPD Y1, R12; \
	SHLL      $4, R12; \
	ORL       R12, AX; \
	XORL      R11, AX; \
	EMIT

// func selectAVX2(out, sel *int32, x, y *int64, n, comparison int, table *[256][8]uint8) int
TEXT ·selectAVX2(SB), NOSPLIT, $0-64
	MOVQ out+0(FP), DI
	MOVQ sel+8(FP), R8
	MOVQ x+16(FP), SI
	MOVQ y+24(FP), BX
	MOVQ n+32(FP), CX
	MOVQ comparison+40(FP), AX
	MOVQ table+48(FP), R10
	XORQ R9, R9
	XORQ DX, DX
	MOVL AX, R11
	ANDL $1, R11
	DECL R11
	ANDL $255, R11             // 0 for a negation
	CMPQ AX, $const_Equal
	JAE  equal

less:
	SELECT(VPCMPGTQ)
	NEXT(8, less)
	JMP done

equal:
	SELECT(VPCMPEQQ)
	NEXT(8, equal)

done:
	MOVQ DX, ret+56(FP)
	VZEROUPPER
	RET

// HALVES puts the low halves of the eight words in Y0 and Y1 in Y2, and the high ones in Y3. Rows 2 and 3 change places
// with 4 and 5, which IN_ORDER undoes.
#define HALVES \
	VSHUFPS $0x88, Y1, Y0, Y2; \
	VSHUFPS $0xDD, Y1, Y0, Y3

#define IN_ORDER(y) VPERMQ $0xD8, y, y

// func keepAVX2(out, sel *int32, values *int64, n int, lo int64, cells uint64, words *uint64, table *[256][8]uint8) int
TEXT ·keepAVX2(SB), NOSPLIT, $0-72
	MOVQ         out+0(FP), DI
	MOVQ         sel+8(FP), R8
	MOVQ         values+16(FP), SI
	MOVQ         n+24(FP), CX
	VPBROADCASTQ lo+32(FP), Y8
	MOVQ         cells+40(FP), AX
	BROADCAST32(AX, X9, Y9)
	MOVQ         words+48(FP), BX
	MOVQ         table+56(FP), R10
	MOVL         $31, AX
	BROADCAST32(AX, X10, Y10)
	VPXOR        Y11, Y11, Y11
	XORQ         R9, R9
	XORQ         DX, DX

loop:
	VMOVDQU      (SI)(R9*8), Y0
	VMOVDQU      32(SI)(R9*8), Y1
	VPSUBQ       Y8, Y0, Y0
	VPSUBQ       Y8, Y1, Y1
	HALVES
	VPMINUD      Y9, Y2, Y2
	VPCMPEQD     Y11, Y3, Y3
	VBLENDVPS    Y3, Y2, Y9, Y2
	IN_ORDER(Y2)
	VPSRLD       $5, Y2, Y3

	// Keys that come in order lie within 32 bytes of the bitmap, where a load and a permutation do for the gather.
	VMOVD        X3, AX
	VPBROADCASTD X3, Y4
	VPSUBD       Y4, Y3, Y4
	VPSRLD       $3, Y4, Y5
	LEAQ         8(AX), R11
	SHLQ         $5, R11
	CMPQ         R11, cells+40(FP)
	JA           far
	VPTEST       Y5, Y5
	JNZ          far
	VPERMD       (BX)(AX*4), Y4, Y0
	JMP          found

far:
	VPCMPEQD   Y4, Y4, Y4
	VPXOR      Y0, Y0, Y0
	VPGATHERDD Y4, (BX)(Y3*4), Y0

found:
	VPANDN    Y10, Y2, Y2
	VPSLLVD   Y2, Y0, Y0
	VMOVMSKPS Y0, AX
	XORL      $255, AX
	EMIT
	NEXT(8, loop)
	MOVQ      DX, ret+64(FP)
	VZEROUPPER
	RET

// FLAGS puts in the signs of Y0 the bits at BX of the next eight rows at R8, to which it adds Y8. Y10 has 31s.
#define FLAGS \
	VPADDD       (R8)(R9*4), Y8, Y2; \
	VPSRLD       $5, Y2, Y3; \
	VMOVD        X3, AX; \
	VPBROADCASTD X3, Y4; \
	VPSUBD       Y4, Y3, Y4; \
	VPSRLD       $3, Y4, Y5; \
	VPTEST       Y5, Y5; \
	JNZ          far; \
	VPERMD       (BX)(AX*4), Y4, Y0; \
	JMP          found; \
far: \
	VPCMPEQD     Y4, Y4, Y4; \
	VPXOR        Y0, Y0, Y0; \
	VPGATHERDD   Y4, (BX)(Y3*4), Y0; \
found: \
	VPANDN       Y10, Y2, Y2; \
	VPSLLVD      Y2, Y0, Y0

// func gatherFlagsAVX2(dst *bool, sel *int32, flags *byte, n, from int)
TEXT ·gatherFlagsAVX2(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ sel+8(FP), R8
	MOVQ flags+16(FP), BX
	MOVQ n+24(FP), CX
	MOVQ from+32(FP), AX
	BROADCAST32(AX, X8, Y8)
	MOVL $31, AX
	BROADCAST32(AX, X10, Y10)
	XORQ R9, R9

loop:
	FLAGS
	VPSRLD       $31, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPACKUSDW    X1, X0, X0
	VPACKUSWB    X0, X0, X0
	VMOVQ        X0, (DI)(R9*1)
	NEXT(8, loop)
	VZEROUPPER
	RET

// func dropFlaggedAVX2(sel *int32, flags *byte, n, from int, table *[256][8]uint8) int
TEXT ·dropFlaggedAVX2(SB), NOSPLIT, $0-48
	MOVQ sel+0(FP), R8
	MOVQ R8, DI
	MOVQ flags+8(FP), BX
	MOVQ n+16(FP), CX
	MOVQ from+24(FP), AX
	BROADCAST32(AX, X8, Y8)
	MOVQ table+32(FP), R10
	MOVL $31, AX
	BROADCAST32(AX, X10, Y10)
	XORQ R9, R9
	XORQ DX, DX

loop:
	FLAGS
	VMOVMSKPS Y0, AX
	EMIT
	NEXT(8, loop)
	MOVQ      DX, ret+40(FP)
	VZEROUPPER
	RET

// WIDEN stores the entries in Y0, less one, and keeps the least in Y7.
#define WIDEN \
	VPMINSD      Y0, Y7, Y7; \
	VEXTRACTI128 $1, Y0, X1; \
	VPMOVSXDQ    X0, Y0; \
	VPMOVSXDQ    X1, Y1; \
	VPADDQ       Y6, Y0, Y0; \
	VPADDQ       Y6, Y1, Y1; \
	VMOVDQU      Y0, (DI)(R9*8); \
	VMOVDQU      Y1, 32(DI)(R9*8)

// func translateAVX2(dst *int64, table *int32, codes *uint32, n, last int) int32
TEXT ·translateAVX2(SB), NOSPLIT, $0-44
	MOVQ     dst+0(FP), DI
	MOVQ     table+8(FP), BX
	MOVQ     codes+16(FP), SI
	MOVQ     n+24(FP), CX
	MOVQ     last+32(FP), AX
	BROADCAST32(AX, X5, Y5)
	VPCMPEQD Y6, Y6, Y6
	VPSRLD   $31, Y6, Y7
	XORQ     R9, R9
	CMPQ     AX, $7
	JNE      large
	VMOVDQU  (BX), Y4

small:
	VMOVDQU (SI)(R9*4), Y2
	VPERMD  Y4, Y2, Y0
	WIDEN
	NEXT(8, small)
	JMP     done

large:
	VPMINUD    (SI)(R9*4), Y5, Y2
	VPCMPEQD   Y3, Y3, Y3
	VPXOR      Y0, Y0, Y0
	VPGATHERDD Y3, (BX)(Y2*4), Y0
	WIDEN
	NEXT(8, large)

done:
	VEXTRACTI128 $1, Y7, X0
	VPMINSD      X7, X0, X0
	VPSHUFD      $0x4E, X0, X1
	VPMINSD      X1, X0, X0
	VPSHUFD      $0xB1, X0, X1
	VPMINSD      X1, X0, X0
	VMOVD        X0, AX
	MOVL         AX, ret+40(FP)
	VZEROUPPER
	RET

// func locateAVX2(cells *int32, words *int64, n int, lo, null int64, width uint64, stride int32) int
TEXT ·locateAVX2(SB), NOSPLIT, $0-64
	MOVQ         cells+0(FP), DI
	MOVQ         words+8(FP), SI
	MOVQ         n+16(FP), CX
	VPBROADCASTQ lo+24(FP), Y8
	VPBROADCASTQ null+32(FP), Y9
	MOVQ         width+40(FP), AX
	BROADCAST32(AX, X10, Y10)
	MOVL         stride+48(FP), AX
	BROADCAST32(AX, X11, Y11)
	MOVL         $0x80000000, AX
	BROADCAST32(AX, X12, Y12)
	VPXOR        Y13, Y13, Y13
	VPXOR        Y7, Y7, Y7
	XORQ         R9, R9

loop:
	VMOVDQU  (SI)(R9*8), Y0
	VMOVDQU  32(SI)(R9*8), Y1
	VPCMPEQQ Y9, Y0, Y4
	VPCMPEQQ Y9, Y1, Y5
	VSHUFPS  $0x88, Y5, Y4, Y4   // is NULL
	VPSUBQ   Y8, Y0, Y0
	VPSUBQ   Y8, Y1, Y1
	HALVES
	VPCMPEQD Y13, Y3, Y3
	VPMAXUD  Y10, Y2, Y5
	VPCMPEQD Y2, Y5, Y5
	VPANDN   Y3, Y5, Y3          // is within the width
	VPMULLD  Y11, Y2, Y2
	VPADDD   Y11, Y2, Y2
	VPAND    Y3, Y2, Y2
	VPOR     Y3, Y4, Y4
	VPANDN   Y12, Y4, Y4         // the sign, if it is neither
	VPOR     Y4, Y7, Y7
	IN_ORDER(Y2)
	IN_ORDER(Y4)
	VPADDD   (DI)(R9*4), Y2, Y2
	VPOR     Y4, Y2, Y2
	VMOVDQU  Y2, (DI)(R9*4)
	NEXT(8, loop)
	VMOVMSKPS Y7, AX
	MOVQ     AX, ret+56(FP)
	VZEROUPPER
	RET

#define SUM(group, sum) \
	VPCMPEQQ group, Y1, Y2; \
	VPAND    Y0, Y2, Y2; \
	VPADDQ   Y2, sum, sum

// func sumAVX2(sums *[4]int64, groups *int32, values *int64, n, first int) int64
TEXT ·sumAVX2(SB), NOSPLIT, $0-48
	MOVQ         sums+0(FP), DI
	MOVQ         groups+8(FP), BX
	MOVQ         values+16(FP), SI
	MOVQ         n+24(FP), CX
	MOVQ         $1, AX
	BROADCAST64(AX, X3, Y3)
	VPSLLQ       $const_valueBits, Y3, Y13
	VPBROADCASTQ first+32(FP), Y4
	VPADDQ       Y3, Y4, Y5
	VPADDQ       Y3, Y5, Y6
	VPADDQ       Y3, Y6, Y7
	VPXOR        Y8, Y8, Y8
	VPXOR        Y9, Y9, Y9
	VPXOR        Y10, Y10, Y10
	VPXOR        Y11, Y11, Y11
	VPXOR        Y12, Y12, Y12
	XORQ         R9, R9

loop:
	VMOVDQU   (SI)(R9*8), Y0
	VPMOVZXDQ (BX)(R9*4), Y1
	VPADDQ    Y13, Y0, Y2
	VPOR      Y2, Y12, Y12
	VPSLLQ    $const_countBits, Y0, Y0
	VPOR      Y3, Y0, Y0
	SUM(Y4, Y8)
	SUM(Y5, Y9)
	SUM(Y6, Y10)
	SUM(Y7, Y11)
	NEXT(4, loop)
	VMOVDQU   Y8, (DI)
	VMOVDQU   Y9, 32(DI)
	VMOVDQU   Y10, 64(DI)
	VMOVDQU   Y11, 96(DI)
	FOLD(X12, Y12)
	MOVQ      AX, ret+40(FP)
	VZEROUPPER
	RET

#define MASKED_SUM(group, k, sum) \
	VPCMPEQQ group, Z1, k; \
	VPADDQ   Z0, sum, k, sum

#define STORE_SUM(z, y, at) \
	VEXTRACTI64X4 $1, z, Y0; \
	VPADDQ        y, Y0, Y0; \
	VMOVDQU       Y0, at(DI)

// func sumAVX512(sums *[4]int64, groups *int32, values *int64, n, first int) int64
TEXT ·sumAVX512(SB), NOSPLIT, $0-48
	MOVQ         sums+0(FP), DI
	MOVQ         groups+8(FP), BX
	MOVQ         values+16(FP), SI
	MOVQ         n+24(FP), CX
	MOVQ         $1, AX
	VPBROADCASTQ AX, Z3
	VPSLLQ       $const_valueBits, Z3, Z13
	VPBROADCASTQ first+32(FP), Z4
	VPADDQ       Z3, Z4, Z5
	VPADDQ       Z3, Z5, Z6
	VPADDQ       Z3, Z6, Z7
	VPXOR        Y8, Y8, Y8
	VPXOR        Y9, Y9, Y9
	VPXOR        Y10, Y10, Y10
	VPXOR        Y11, Y11, Y11
	VPXOR        Y12, Y12, Y12
	XORQ         R9, R9

loop:
	VMOVDQU64     (SI)(R9*8), Z0
	VPMOVZXDQ     (BX)(R9*4), Z1
	VPADDQ        Z13, Z0, Z2
	VPORQ         Z2, Z12, Z12
	VPSLLQ        $const_countBits, Z0, Z0
	VPORQ         Z3, Z0, Z0
	MASKED_SUM(Z4, K1, Z8)
	MASKED_SUM(Z5, K2, Z9)
	MASKED_SUM(Z6, K3, Z10)
	MASKED_SUM(Z7, K4, Z11)
	NEXT(8, loop)
	STORE_SUM(Z8, Y8, 0)
	STORE_SUM(Z9, Y9, 32)
	STORE_SUM(Z10, Y10, 64)
	STORE_SUM(Z11, Y11, 96)
	VEXTRACTI64X4 $1, Z12, Y0
	VPOR          Y0, Y12, Y12
	FOLD(X12, Y12)
	MOVQ          AX, ret+40(FP)
	VZEROUPPER
	RET

#define COUNT(group, count) \
	VPCMPEQD group, Y0, Y1; \
	VPSUBD   Y1, count, count

// func countKernel(counts *[4][8]int32, groups *int32, n, first int)
TEXT ·countKernel(SB), NOSPLIT, $0-32
	MOVQ     counts+0(FP), DI
	MOVQ     groups+8(FP), SI
	MOVQ     n+16(FP), CX
	MOVQ     first+24(FP), AX
	BROADCAST32(AX, X4, Y4)
	VPCMPEQD Y3, Y3, Y3
	VPSUBD   Y3, Y4, Y5
	VPSUBD   Y3, Y5, Y6
	VPSUBD   Y3, Y6, Y7
	VPXOR    Y8, Y8, Y8
	VPXOR    Y9, Y9, Y9
	VPXOR    Y10, Y10, Y10
	VPXOR    Y11, Y11, Y11
	XORQ     R9, R9

loop:
	VMOVDQU (SI)(R9*4), Y0
	COUNT(Y4, Y8)
	COUNT(Y5, Y9)
	COUNT(Y6, Y10)
	COUNT(Y7, Y11)
	NEXT(8, loop)
	VMOVDQU Y8, (DI)
	VMOVDQU Y9, 32(DI)
	VMOVDQU Y10, 64(DI)
	VMOVDQU Y11, 96(DI)
	VZEROUPPER
	RET
