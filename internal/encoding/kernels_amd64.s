//go:build !purego

#include "textflag.h"

// The 32-bit numbers 0 to 15.
DATA lanes<>+0(SB)/8, $0x0000000100000000
DATA lanes<>+8(SB)/8, $0x0000000300000002
DATA lanes<>+16(SB)/8, $0x0000000500000004
DATA lanes<>+24(SB)/8, $0x0000000700000006
DATA lanes<>+32(SB)/8, $0x0000000900000008
DATA lanes<>+40(SB)/8, $0x0000000b0000000a
DATA lanes<>+48(SB)/8, $0x0000000d0000000c
DATA lanes<>+56(SB)/8, $0x0000000f0000000e
GLOBL lanes<>(SB), RODATA|NOPTR, $64

// A scan takes turns among columns, a few kilobytes at a time, which is too short a run for the processor to foresee.
#define AHEAD 4096

#define WIDEN(loop, load, half) \
loop: \
	PREFETCHT0 AHEAD(SI); \
	load     (SI), Y0; \
	load     half(SI), Y1; \
	VPMULUDQ Y3, Y0, Y0; \
	VPMULUDQ Y3, Y1, Y1; \
	VPADDQ   Y2, Y0, Y0; \
	VPADDQ   Y2, Y1, Y1; \
	VMOVDQU  Y0, (DI); \
	VMOVDQU  Y1, 32(DI); \
	ADDQ     $(2*half), SI; \
	ADDQ     $64, DI; \
	SUBQ     $8, CX; \
	JNZ      loop; \
	VZEROUPPER

// func widenAVX2(dst *int64, data unsafe.Pointer, n, width int, base int64, step uint64)
TEXT ·widenAVX2(SB), NOSPLIT, $0-48
	MOVQ         dst+0(FP), DI
	MOVQ         data+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVQ         width+24(FP), AX
	VPBROADCASTQ base+32(FP), Y2
	VPBROADCASTQ step+40(FP), Y3
	CMPQ         AX, $2
	JEQ          two
	JGT          four
	WIDEN(one, VPMOVZXBQ, 4)
	RET
	WIDEN(two, VPMOVZXWQ, 8)
	RET
	WIDEN(four, VPMOVZXDQ, 16)
	RET

#define WIDEN_CODES(loop, load, half) \
loop: \
	PREFETCHT0 AHEAD(SI); \
	load    (SI), Y0; \
	load    half(SI), Y1; \
	VMOVDQU Y0, (DI); \
	VMOVDQU Y1, 32(DI); \
	ADDQ    $(2*half), SI; \
	ADDQ    $64, DI; \
	SUBQ    $16, CX; \
	JNZ     loop; \
	VZEROUPPER

// func widenCodesAVX2(dst *uint32, codes unsafe.Pointer, n, width int)
TEXT ·widenCodesAVX2(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ codes+8(FP), SI
	MOVQ n+16(FP), CX
	MOVQ width+24(FP), AX
	CMPQ AX, $2
	JEQ  two
	WIDEN_CODES(one, VPMOVZXBD, 8)
	RET
	WIDEN_CODES(two, VPMOVZXWD, 16)
	RET

// func progressAVX2(dst *int64, n int, first *[4]int64, stride int64)
TEXT ·progressAVX2(SB), NOSPLIT, $0-32
	MOVQ         dst+0(FP), DI
	MOVQ         n+8(FP), CX
	MOVQ         first+16(FP), SI
	VPBROADCASTQ stride+24(FP), Y2
	VMOVDQU      (SI), Y0
	VPADDQ       Y2, Y0, Y1
	VPADDQ       Y2, Y2, Y2

loop:
	VMOVDQU Y0, (DI)
	VMOVDQU Y1, 32(DI)
	VPADDQ  Y2, Y0, Y0
	VPADDQ  Y2, Y1, Y1
	ADDQ    $64, DI
	SUBQ    $8, CX
	JNZ     loop
	VZEROUPPER
	RET

// func ascendAVX2(dst *int32, n int, first int32)
TEXT ·ascendAVX2(SB), NOSPLIT, $0-20
	MOVQ         dst+0(FP), DI
	MOVQ         n+8(FP), CX
	MOVL         first+16(FP), AX
	VMOVD        AX, X0
	VPBROADCASTD X0, Y0
	VPADDD       lanes<>(SB), Y0, Y0
	VPBROADCASTD lanes<>+32(SB), Y1

loop:
	VMOVDQU Y0, (DI)
	VPADDD  Y1, Y0, Y0
	ADDQ    $32, DI
	SUBQ    $8, CX
	JNZ     loop
	VZEROUPPER
	RET

// EMIT8 appends to the DX positions already at DI those of the eight from Y4 whose lane of Y0 has no sign, by way of
// the table at R8. It stores all eight lanes, which stays within the output as for EMIT.
#define EMIT8(loop, size) \
	PREFETCHT0 AHEAD(SI); \
	VMOVMSKPS  Y0, AX; \
	VPMOVZXBD  (R8)(AX*8), Y1; \
	VPADDD     Y4, Y1, Y1; \
	VMOVDQU    Y1, (DI)(DX*4); \
	XORL       $255, AX; \
	POPCNTL    AX, AX; \
	ADDQ       AX, DX; \
	VPADDD     Y5, Y4, Y4; \
	ADDQ       $size, SI; \
	SUBQ       $8, CX; \
	JNZ        loop

// The sign bits of Y2 and Y3 are flipped, which makes a signed comparison serve for unsigned numbers.
#define BETWEEN8(loop, load, size) \
loop: \
	load     (SI), Y0; \
	VPSUBD   Y2, Y0, Y0; \
	VPCMPGTD Y3, Y0, Y0; \
	EMIT8(loop, size)

// func scanBetweenAVX2(out *int32, data unsafe.Pointer, n, width int, lo, span uint32, first int32, table *[256][8]uint8) int
TEXT ·scanBetweenAVX2(SB), NOSPLIT, $0-64
	MOVQ         out+0(FP), DI
	MOVQ         data+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVQ         table+48(FP), R8
	MOVL         lo+32(FP), AX
	BTCL         $31, AX
	VMOVD        AX, X2
	VPBROADCASTD X2, Y2
	MOVL         span+36(FP), AX
	BTCL         $31, AX
	VMOVD        AX, X3
	VPBROADCASTD X3, Y3
	MOVL         first+40(FP), AX
	VMOVD        AX, X4
	VPBROADCASTD X4, Y4
	VPBROADCASTD lanes<>+32(SB), Y5
	XORQ         DX, DX
	MOVQ         width+24(FP), AX
	CMPQ         AX, $2
	JEQ          two
	JGT          four
	BETWEEN8(one, VPMOVZXBD, 8)
	JMP          done
	BETWEEN8(two, VPMOVZXWD, 16)
	JMP          done
	BETWEEN8(four, VMOVDQU, 32)

done:
	MOVQ DX, ret+56(FP)
	VZEROUPPER
	RET

// func scanAcceptedAVX2(out *int32, codes unsafe.Pointer, n int, set *[16]uint32, table *[256][8]uint8) int
TEXT ·scanAcceptedAVX2(SB), NOSPLIT, $0-48
	MOVQ         out+0(FP), DI
	MOVQ         codes+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVQ         set+24(FP), AX
	MOVQ         table+32(FP), R8
	VPCMPEQD     Y3, Y3, Y3
	VPXOR        (AX), Y3, Y2
	VPSRLD       $27, Y3, Y3
	VPXOR        Y4, Y4, Y4
	VPBROADCASTD lanes<>+32(SB), Y5
	XORQ         DX, DX

loop:
	// A code's high bits choose a word of the set's complement, and its low five the bit that becomes the sign.
	VPMOVZXBD (SI), Y0
	VPSRLD    $5, Y0, Y1
	VPERMD    Y2, Y1, Y1
	VPANDN    Y3, Y0, Y0
	VPSLLVD   Y0, Y1, Y0
	EMIT8(loop, 8)
	MOVQ      DX, ret+40(FP)
	VZEROUPPER
	RET

// EMIT appends the positions in Z4 that K1 marks to the DX already at DI, and moves Z4 on by Z5. It stores all 16
// lanes, which stays within the output because DX never exceeds the rows that were read before these.
#define EMIT(loop, size) \
	PREFETCHT0    AHEAD(SI); \
	VPCOMPRESSD.Z Z4, K1, Z1; \
	VMOVDQU32     Z1, (DI)(DX*4); \
	KMOVW         K1, AX; \
	POPCNTL       AX, AX; \
	ADDQ          AX, DX; \
	VPADDD        Z5, Z4, Z4; \
	ADDQ          $size, SI; \
	SUBQ          $16, CX; \
	JNZ           loop

#define BETWEEN(loop, load, size) \
loop: \
	load    (SI), Z0; \
	VPSUBD  Z2, Z0, Z0; \
	VPCMPUD $2, Z3, Z0, K1; \
	EMIT(loop, size)

// func scanBetweenAVX512(out *int32, data unsafe.Pointer, n, width int, lo, span uint32, first int32) int
TEXT ·scanBetweenAVX512(SB), NOSPLIT, $0-56
	MOVQ         out+0(FP), DI
	MOVQ         data+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVL         lo+32(FP), AX
	VPBROADCASTD AX, Z2
	MOVL         span+36(FP), AX
	VPBROADCASTD AX, Z3
	MOVL         first+40(FP), AX
	VPBROADCASTD AX, Z4
	VPADDD       lanes<>(SB), Z4, Z4
	MOVL         $16, AX
	VPBROADCASTD AX, Z5
	XORQ         DX, DX
	MOVQ         width+24(FP), AX
	CMPQ         AX, $2
	JEQ          two
	JGT          four
	BETWEEN(one, VPMOVZXBD, 16)
	JMP          done
	BETWEEN(two, VPMOVZXWD, 32)
	JMP          done
	BETWEEN(four, VMOVDQU32, 64)

done:
	MOVQ DX, ret+48(FP)
	VZEROUPPER
	RET

// func scanAcceptedAVX512(out *int32, codes unsafe.Pointer, n int, set *[16]uint32) int
TEXT ·scanAcceptedAVX512(SB), NOSPLIT, $0-40
	MOVQ         out+0(FP), DI
	MOVQ         codes+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVQ         set+24(FP), AX
	VMOVDQU32    (AX), Z2
	MOVL         $1, AX
	VPBROADCASTD AX, Z3
	VMOVDQU32    lanes<>(SB), Z4
	MOVL         $16, AX
	VPBROADCASTD AX, Z5
	XORQ         DX, DX

loop:
	// A code's high bits choose a word of the set, which its low five bits rotate.
	VPMOVZXBD (SI), Z0
	VPSRLD    $5, Z0, Z1
	VPERMD    Z2, Z1, Z1
	VPRORVD   Z0, Z1, Z1
	VPTESTMD  Z3, Z1, K1
	EMIT(loop, 16)
	MOVQ      DX, ret+32(FP)
	VZEROUPPER
	RET

// The kernels that follow a selection take 16 of its positions at a time, from R8, into Z4. PICK puts the numbers at
// those positions in Z0. Where they lie within 128 bytes, two loads and a permutation do that much sooner than a
// gather. Either way it reads up to 128 bytes beyond the last of them. It needs the data at SI, the logarithm of
// its width in CX, and what PICK_SETUP makes of that.
#define PICK_SETUP \
	VPBROADCASTD CX, Z10; \
	MOVL         $8, AX; \
	SHLL         CX, AX; \
	MOVQ         $0, R9; \
	BTSQ         AX, R9; \
	DECQ         R9; \
	VPBROADCASTD R9, Z11; \
	MOVL         $24, AX; \
	VPBROADCASTD AX, Z12

#define PICK \
	VMOVDQU32    (R8), Z4; \
	MOVL         (R8), AX; \
	MOVL         60(R8), R9; \
	SUBL         AX, R9; \
	SHLQ         CX, R9; \
	CMPQ         R9, $128; \
	JAE          far; \
	VPBROADCASTD AX, Z6; \
	SHLQ         CX, AX; \
	PREFETCHT0   AHEAD(SI)(AX*1); \
	VPSUBD       Z6, Z4, Z6; \
	VPSLLVD      Z10, Z6, Z6; \
	VPSRLD       $2, Z6, Z0; \
	VMOVDQU32    (SI)(AX*1), Z7; \
	VPERMI2D     64(SI)(AX*1), Z7, Z0; \
	VPSLLD       $3, Z6, Z6; \
	VPANDD       Z12, Z6, Z6; \
	VPSRLVD      Z6, Z0, Z0; \
	JMP          picked; \
far: \
	VPSLLVD      Z10, Z4, Z6; \
	KXNORW       K2, K2, K2; \
	VPGATHERDD   (SI)(Z6*1), K2, Z0; \
picked: \
	VPANDD       Z11, Z0, Z0; \
	ADDQ         $64, R8

// func pickAVX512(dst *int64, data unsafe.Pointer, sel *int32, n, logWidth int, base int64, step uint64)
TEXT ·pickAVX512(SB), NOSPLIT, $0-56
	MOVQ         dst+0(FP), DI
	MOVQ         data+8(FP), SI
	MOVQ         sel+16(FP), R8
	MOVQ         n+24(FP), BX
	MOVQ         logWidth+32(FP), CX
	VPBROADCASTQ base+40(FP), Z2
	VPBROADCASTQ step+48(FP), Z3
	PICK_SETUP

loop:
	PICK
	VEXTRACTI64X4 $1, Z0, Y1
	VPMOVZXDQ     Y0, Z0
	VPMOVZXDQ     Y1, Z1
	VPMULUDQ      Z3, Z0, Z0
	VPMULUDQ      Z3, Z1, Z1
	VPADDQ        Z2, Z0, Z0
	VPADDQ        Z2, Z1, Z1
	VMOVDQU64     Z0, (DI)
	VMOVDQU64     Z1, 64(DI)
	ADDQ          $128, DI
	SUBQ          $16, BX
	JNZ           loop
	VZEROUPPER
	RET

// func pickCodesAVX512(dst *uint32, data unsafe.Pointer, sel *int32, n, logWidth int)
TEXT ·pickCodesAVX512(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ data+8(FP), SI
	MOVQ sel+16(FP), R8
	MOVQ n+24(FP), BX
	MOVQ logWidth+32(FP), CX
	PICK_SETUP

loop:
	PICK
	VMOVDQU32 Z0, (DI)
	ADDQ      $64, DI
	SUBQ      $16, BX
	JNZ       loop
	VZEROUPPER
	RET

// func pickBetweenAVX512(out *int32, data unsafe.Pointer, sel *int32, n, logWidth int, lo, span uint32) int
TEXT ·pickBetweenAVX512(SB), NOSPLIT, $0-56
	MOVQ         out+0(FP), DI
	MOVQ         data+8(FP), SI
	MOVQ         sel+16(FP), R8
	MOVQ         n+24(FP), BX
	MOVQ         logWidth+32(FP), CX
	MOVL         lo+40(FP), AX
	VPBROADCASTD AX, Z2
	MOVL         span+44(FP), AX
	VPBROADCASTD AX, Z3
	XORQ         DX, DX
	PICK_SETUP

loop:
	PICK
	VPSUBD        Z2, Z0, Z0
	VPCMPUD       $2, Z3, Z0, K1
	VPCOMPRESSD.Z Z4, K1, Z1
	VMOVDQU32     Z1, (DI)(DX*4)
	KMOVW         K1, AX
	POPCNTL       AX, AX
	ADDQ          AX, DX
	SUBQ          $16, BX
	JNZ           loop
	MOVQ          DX, ret+48(FP)
	VZEROUPPER
	RET

#define SCAN_WORDS_SETUP \
	VPBROADCASTD AX, Z4; \
	VPADDD       lanes<>(SB), Z4, Z4; \
	MOVL         $16, AX; \
	VPBROADCASTD AX, Z5; \
	XORQ         DX, DX

// func scanWordsAVX512(out *int32, data unsafe.Pointer, n int, lo, span uint64, first int32) int
TEXT ·scanWordsAVX512(SB), NOSPLIT, $0-56
	MOVQ         out+0(FP), DI
	MOVQ         data+8(FP), SI
	MOVQ         n+16(FP), CX
	VPBROADCASTQ lo+24(FP), Z2
	VPBROADCASTQ span+32(FP), Z3
	MOVL         first+40(FP), AX
	SCAN_WORDS_SETUP

loop:
	VMOVDQU64 (SI), Z0
	VMOVDQU64 64(SI), Z1
	VPSUBQ    Z2, Z0, Z0
	VPSUBQ    Z2, Z1, Z1
	VPCMPUQ   $2, Z3, Z0, K1
	VPCMPUQ   $2, Z3, Z1, K2
	KUNPCKBW  K1, K2, K1
	EMIT(loop, 128)
	MOVQ      DX, ret+48(FP)
	VZEROUPPER
	RET

// func scanFloatsAVX512(out *int32, data *float64, n int, lo, hi float64) int
TEXT ·scanFloatsAVX512(SB), NOSPLIT, $0-48
	MOVQ         out+0(FP), DI
	MOVQ         data+8(FP), SI
	MOVQ         n+16(FP), CX
	VBROADCASTSD lo+24(FP), Z2
	VBROADCASTSD hi+32(FP), Z3
	XORL         AX, AX
	SCAN_WORDS_SETUP

loop:
	VMOVUPD  (SI), Z0
	VMOVUPD  64(SI), Z1
	VCMPPD   $2, Z0, Z2, K1
	VCMPPD   $2, Z1, Z2, K2
	VCMPPD   $2, Z3, Z0, K1, K1
	VCMPPD   $2, Z3, Z1, K2, K2
	KUNPCKBW K1, K2, K1
	EMIT(loop, 128)
	MOVQ     DX, ret+40(FP)
	VZEROUPPER
	RET
