/* Hides AVX-512, VNNI and AMX from a process, so that every library takes its AVX2 path.
 *
 *   cc -O2 -shared -fPIC benchmarks/avx2_only.c -o avx2_only.so
 *   LD_PRELOAD=$PWD/avx2_only.so python -m benchmarks.speed DATA_DIR notes books
 *
 * Linux makes the CPUID instruction fault (`cpuid_fault` in /proc/cpuinfo), and this answers for it.
 */
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static long allow_cpuid(int allowed) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed); }

static void answer(int number, siginfo_t *info, void *context) {
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  if (*(unsigned short *)registers[REG_RIP] != 0xa20f) { /* a real fault */
    signal(number, SIG_DFL);
    return;
  }
  unsigned leaf = registers[REG_RAX], part = registers[REG_RCX], a, b, c, d;
  allow_cpuid(1);
  __cpuid_count(leaf, part, a, b, c, d);
  allow_cpuid(0);
  if (leaf == 7 && part == 0) b &= ~0xdc230000, c &= ~0x00005842, d &= ~0x03c0010c;
  if (leaf == 7 && part == 1) a = d = 0;
  registers[REG_RAX] = a, registers[REG_RBX] = b, registers[REG_RCX] = c, registers[REG_RDX] = d;
  registers[REG_RIP] += 2;
}

__attribute__((constructor)) static void begin(void) {
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = answer, .sa_flags = SA_SIGINFO}, NULL);
  if (allow_cpuid(0)) abort();
}
