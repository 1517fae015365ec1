//go:build !purego

#include "textflag.h"

// NIBBLES splits 32 bytes into their low halves in Y0 and their high halves in Y1.
#define NIBBLES(address) \
	VMOVDQU address, Y0; \
	VPSRLW  $4, Y0, Y1; \
	VPAND   Y7, Y0, Y0; \
	VPAND   Y7, Y1, Y1

// MEMBER makes a byte of out other than 0 where the set has the byte that was split.
#define MEMBER(low, high, out) \
	VPSHUFB Y0, low, out; \
	VPSHUFB Y1, high, Y2; \
	VPAND   Y2, out, out

// FINDS sets a bit of BX for each of the 32 places from AX that passes.
#define FINDS \
	NIBBLES((SI)(AX*1)); \
	MEMBER(Y8, Y9, Y3); \
	MEMBER(Y14, Y15, Y5); \
	NIBBLES((R8)(AX*1)); \
	MEMBER(Y10, Y11, Y4); \
	VPMINUB   Y4, Y3, Y3; \
	NIBBLES((R9)(AX*1)); \
	MEMBER(Y12, Y13, Y4); \
	VPMINUB   Y4, Y3, Y3; \
	VPOR      Y5, Y3, Y3; \
	VPCMPEQB  Y6, Y3, Y3; \
	VPMOVMSKB Y3, BX; \
	NOTL      BX

// func skipAVX2(text *byte, at, places int, sets *[4]byteSet, second, third int) int
TEXT ·skipAVX2(SB), NOSPLIT, $0-56
	MOVQ           text+0(FP), SI
	MOVQ           at+8(FP), AX
	MOVQ           places+16(FP), DX
	MOVQ           sets+24(FP), DI
	MOVQ           second+32(FP), R8
	MOVQ           third+40(FP), R9
	ADDQ           SI, R8
	ADDQ           SI, R9
	VBROADCASTI128 (DI), Y8
	VBROADCASTI128 16(DI), Y9
	VBROADCASTI128 32(DI), Y10
	VBROADCASTI128 48(DI), Y11
	VBROADCASTI128 64(DI), Y12
	VBROADCASTI128 80(DI), Y13
	VBROADCASTI128 96(DI), Y14
	VBROADCASTI128 112(DI), Y15
	MOVL           $15, BX
	VMOVD          BX, X7
	VPBROADCASTB   X7, Y7
	VPXOR          Y6, Y6, Y6
	SUBQ           $32, DX

loop:
	CMPQ       AX, DX
	JGE        last
	PREFETCHT0 1024(SI)(AX*1)
	FINDS
	TESTL      BX, BX
	JNZ        found
	ADDQ       $32, AX
	JMP        loop

last:
	// The last vector overlaps the one before, whose places are shifted out. A bit stands for the end.
	MOVQ AX, CX
	SUBQ DX, CX
	MOVQ DX, AX
	FINDS
	BTSQ $32, BX
	SHRQ CX, BX
	ADDQ CX, AX

found:
	BSFQ BX, BX
	ADDQ BX, AX
	MOVQ AX, ret+48(FP)
	VZEROUPPER
	RET
