//go:build !purego

#include "textflag.h"

// These kernels stand in for those of AVX-512 in kernels_amd64.s, where the processor has only AVX2.

#define AHEAD 4096

// EMIT8 appends to the DX positions already at DI those of the eight from Y4 whose bit of AX is 0, by way of the table
// at R8. It stores all eight lanes, which stays within the output because DX never exceeds the rows read before these.
#define EMIT8 \
	PREFETCHT0 AHEAD(SI); \
	VPMOVZXBD  (R8)(AX*8), Y1; \
	VPADDD     Y4, Y1, Y1; \
	VMOVDQU    Y1, (DI)(DX*4); \
	XORL       $255, AX; \
	POPCNTL    AX, AX; \
	ADDQ       AX, DX; \
	VPADDD     Y5, Y4, Y4; \
	ADDQ       $64, SI

// SIGNS puts the signs of the eight words in Y0 and Y1 in AX.
#define SIGNS \
	VMOVMSKPD Y0, AX; \
	VMOVMSKPD Y1, BX; \
	SHLL      $4, BX; \
	ORL       BX, AX

#define BROADCAST(from, x, y) \
	VMOVD        from, x; \
	VPBROADCASTD x, y

// func scanWordsAVX2(out *int32, data unsafe.Pointer, n int, lo, span uint64, first int32, table *[256][8]uint8) int
TEXT ·scanWordsAVX2(SB), NOSPLIT, $0-64
	MOVQ         out+0(FP), DI
	MOVQ         data+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVQ         table+48(FP), R8
	MOVQ         lo+24(FP), AX
	BTCQ         $63, AX            // with the signs flipped, a signed comparison serves for unsigned numbers
	VMOVQ        AX, X2
	VPBROADCASTQ X2, Y2
	MOVQ         span+32(FP), AX
	BTCQ         $63, AX
	VMOVQ        AX, X3
	VPBROADCASTQ X3, Y3
	MOVL         first+40(FP), AX
	BROADCAST(AX, X4, Y4)
	MOVL         $8, AX
	BROADCAST(AX, X5, Y5)
	XORQ         DX, DX

loop:
	VMOVDQU  (SI), Y0
	VMOVDQU  32(SI), Y1
	VPSUBQ   Y2, Y0, Y0
	VPSUBQ   Y2, Y1, Y1
	VPCMPGTQ Y3, Y0, Y0
	VPCMPGTQ Y3, Y1, Y1
	SIGNS
	EMIT8
	SUBQ     $8, CX
	JNZ      loop
	MOVQ     DX, ret+56(FP)
	VZEROUPPER
	RET

// OUTSIDE sets the words of a register whose floats do not lie from Y2 to Y3.
#define OUTSIDE(y) \
	VCMPPD $6, y, Y2, Y6; \
	VCMPPD $6, Y3, y, y; \
	VORPD  Y6, y, y

// func scanFloatsAVX2(out *int32, data *float64, n int, lo, hi float64, table *[256][8]uint8) int
TEXT ·scanFloatsAVX2(SB), NOSPLIT, $0-56
	MOVQ         out+0(FP), DI
	MOVQ         data+8(FP), SI
	MOVQ         n+16(FP), CX
	VBROADCASTSD lo+24(FP), Y2
	VBROADCASTSD hi+32(FP), Y3
	MOVQ         table+40(FP), R8
	VPXOR        Y4, Y4, Y4
	MOVL         $8, AX
	BROADCAST(AX, X5, Y5)
	XORQ         DX, DX

loop:
	VMOVUPD (SI), Y0
	VMOVUPD 32(SI), Y1
	OUTSIDE(Y0)
	OUTSIDE(Y1)
	SIGNS
	EMIT8
	SUBQ    $8, CX
	JNZ     loop
	MOVQ    DX, ret+48(FP)
	VZEROUPPER
	RET

// The kernels that follow a selection take eight of its positions at a time, from R8, into Y4. PICK puts the numbers at
// those positions in Y0: by a load and a permutation where they lie within 32 bytes, and else by a gather. It needs the
// data at SI, the logarithm of its width in CX, and what PICK_SETUP makes of that.
#define PICK_SETUP \
	BROADCAST(CX, X10, Y10); \
	MOVL $8, AX; \
	SHLL CX, AX; \
	MOVQ $0, R9; \
	BTSQ AX, R9; \
	DECQ R9; \
	BROADCAST(R9, X11, Y11); \
	MOVL $24, AX; \
	BROADCAST(AX, X12, Y12)

#define PICK \
	VMOVDQU      (R8), Y4; \
	MOVL         (R8), AX; \
	MOVL         28(R8), R9; \
	SUBL         AX, R9; \
	SHLQ         CX, R9; \
	CMPQ         R9, $32; \
	JAE          far; \
	VPBROADCASTD X4, Y6; \
	SHLQ         CX, AX; \
	PREFETCHT0   AHEAD(SI)(AX*1); \
	VPSUBD       Y6, Y4, Y6; \
	VPSLLVD      Y10, Y6, Y6; \
	VPSRLD       $2, Y6, Y0; \
	VPERMD       (SI)(AX*1), Y0, Y0; \
	VPSLLD       $3, Y6, Y6; \
	VPAND        Y12, Y6, Y6; \
	VPSRLVD      Y6, Y0, Y0; \
	JMP          picked; \
far: \
	VPSLLVD      Y10, Y4, Y6; \
	VPCMPEQD     Y7, Y7, Y7; \
	VPXOR        Y0, Y0, Y0; \
	VPGATHERDD   Y7, (SI)(Y6*1), Y0; \
picked: \
	VPAND        Y11, Y0, Y0; \
	ADDQ         $32, R8

// func pickAVX2(dst *int64, data unsafe.Pointer, sel *int32, n, logWidth int, base int64, step uint64)
TEXT ·pickAVX2(SB), NOSPLIT, $0-56
	MOVQ         dst+0(FP), DI
	MOVQ         data+8(FP), SI
	MOVQ         sel+16(FP), R8
	MOVQ         n+24(FP), BX
	MOVQ         logWidth+32(FP), CX
	VPBROADCASTQ base+40(FP), Y2
	VPBROADCASTQ step+48(FP), Y3
	PICK_SETUP

loop:
	PICK
	VEXTRACTI128 $1, Y0, X1
	VPMOVZXDQ    X0, Y0
	VPMOVZXDQ    X1, Y1
	VPMULUDQ     Y3, Y0, Y0
	VPMULUDQ     Y3, Y1, Y1
	VPADDQ       Y2, Y0, Y0
	VPADDQ       Y2, Y1, Y1
	VMOVDQU      Y0, (DI)
	VMOVDQU      Y1, 32(DI)
	ADDQ         $64, DI
	SUBQ         $8, BX
	JNZ          loop
	VZEROUPPER
	RET

// func pickCodesAVX2(dst *uint32, data unsafe.Pointer, sel *int32, n, logWidth int)
TEXT ·pickCodesAVX2(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ data+8(FP), SI
	MOVQ sel+16(FP), R8
	MOVQ n+24(FP), BX
	MOVQ logWidth+32(FP), CX
	PICK_SETUP

loop:
	PICK
	VMOVDQU Y0, (DI)
	ADDQ    $32, DI
	SUBQ    $8, BX
	JNZ     loop
	VZEROUPPER
	RET

// func pickBetweenAVX2(out *int32, data unsafe.Pointer, sel *int32, n, logWidth int, lo, span uint32, table *[256][8]uint8) int
TEXT ·pickBetweenAVX2(SB), NOSPLIT, $0-64
	MOVQ out+0(FP), DI
	MOVQ data+8(FP), SI
	MOVQ sel+16(FP), R8
	MOVQ n+24(FP), BX
	MOVQ logWidth+32(FP), CX
	MOVQ table+48(FP), R10
	MOVL lo+40(FP), AX
	BTCL $31, AX
	BROADCAST(AX, X2, Y2)
	MOVL span+44(FP), AX
	BTCL $31, AX
	BROADCAST(AX, X3, Y3)
	XORQ DX, DX
	PICK_SETUP

loop:
	PICK
	VPSUBD    Y2, Y0, Y0
	VPCMPGTD  Y3, Y0, Y0
	VMOVMSKPS Y0, AX
	VPMOVZXBD (R10)(AX*8), Y1
	VPERMD    Y4, Y1, Y1
	VMOVDQU   Y1, (DI)(DX*4)
	XORL      $255, AX
	POPCNTL   AX, AX
	ADDQ      AX, DX
	SUBQ      $8, BX
	JNZ       loop
	MOVQ      DX, ret+56(FP)
	VZEROUPPER
	RET
