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

#define WIDEN(loop, load, half) \
loop: \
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

// EMIT appends the positions in Z4 that K1 marks to the DX already at DI, and moves Z4 on by Z5. It stores all 16
// lanes, which stays within the output because DX never exceeds the rows that were read before these.
#define EMIT(loop, size) \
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
