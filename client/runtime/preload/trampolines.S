/* Does what C cannot: passes a call on whatever its arguments, and calls with N words. */
	.text

/* Each export jumps through its struct omr_export, and leaves that struct's address in %r11. */
.macro	EXPORT name
	.globl	\name
	.type	\name, @function
\name:
	.cfi_startproc
	endbr64
	lea	omr_export_\name(%rip), %r11
	jmp	*(%r11)
	.cfi_endproc
	.size	\name, . - \name
.endm

#define OFFLOAD(name, ours) EXPORT name
#define PROBED(name, ours) EXPORT name
#define LIBOMP(name, ours) EXPORT name
#define JOIN(name) EXPORT name
#define CLOCK(name) EXPORT name
#include "client/runtime/preload/exports.def"

.macro	BEGIN name
	.globl	\name
	.hidden	\name
	.type	\name, @function
\name:
	.cfi_startproc
	endbr64
	push	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
.endm

/* Resolves an export at its first call. No export takes floating-point arguments. */
BEGIN	omr_export_unresolved
	push	%rdi
	push	%rsi
	push	%rdx
	push	%rcx
	push	%r8
	push	%r9
	mov	%r11, %rdi
	mov	8(%rbp), %rsi
	call	omr_export_resolve
	mov	%rax, %r11
	pop	%r9
	pop	%r8
	pop	%rcx
	pop	%rdx
	pop	%rsi
	pop	%rdi
	pop	%rbp
	.cfi_def_cfa %rsp, 8
	xor	%eax, %eax		/* for a variadic function: no vector arguments */
	jmp	*%r11
	.cfi_endproc
	.size	omr_export_unresolved, . - omr_export_unresolved

/* uintptr_t omr_call_with_words(void *function, const uintptr_t words[count], size_t count >= 6) */
BEGIN	omr_call_with_words
	mov	%rdi, %r11
	mov	%rsi, %r10
	test	$1, %dl			/* keep the stack aligned to 16 bytes */
	jz	2f
	push	%rax
	jmp	2f
1:	pushq	-8(%r10, %rdx, 8)
	dec	%rdx
2:	cmp	$6, %rdx
	ja	1b
	mov	(%r10), %rdi
	mov	8(%r10), %rsi
	mov	16(%r10), %rdx
	mov	24(%r10), %rcx
	mov	32(%r10), %r8
	mov	40(%r10), %r9
	xor	%eax, %eax
	call	*%r11
	leave
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
	.size	omr_call_with_words, . - omr_call_with_words

/* The child of vfork() would overwrite the frame of a wrapper that was written in C. */
	.globl	vfork
	.type	vfork, @function
vfork:
	.cfi_startproc
	endbr64
	push	%rax			/* keep the stack aligned to 16 bytes */
	.cfi_adjust_cfa_offset 8
	call	omr_before_vfork
	pop	%rcx
	.cfi_adjust_cfa_offset -8
	jmp	*%rax
	.cfi_endproc
	.size	vfork, . - vfork

	.section .note.GNU-stack, "", @progbits
