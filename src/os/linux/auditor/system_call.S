/* long system_call(long number, uintptr_t first, uintptr_t second, uintptr_t third, uintptr_t fourth), for an auditor,
 * which has no libc. It gives the kernel's result, which is negative for an error. */
    .text
    .globl system_call
    .hidden system_call
    .type system_call, %function
system_call:
#if defined __x86_64__
    mov %rdi, %rax
    mov %rsi, %rdi
    mov %rdx, %rsi
    mov %rcx, %rdx
    mov %r8, %r10
    syscall
#elif defined __aarch64__
    mov x8, x0
    mov x0, x1
    mov x1, x2
    mov x2, x3
    mov x3, x4
    svc #0
#else
#error "cushim supports x86-64 and aarch64"
#endif
    ret
    .size system_call, . - system_call
    .section .note.GNU-stack, "", %progbits
