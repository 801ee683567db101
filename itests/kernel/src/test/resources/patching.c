/* Calls a function while another thread replaces it in one aligned store, as a JVM does. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { ROUNDS = 200, PATCHES = 2000 };

/* "mov eax, 0x11111111; ret" and "add eax, 0x22222222; ret": a mix returns some third value. */
static const uint64_t MOVE = 0x9090c311111111b8, ADD = 0x9090c32222222205;
static const uint32_t MOVED = 0x11111111, ADDED = 0x22222223;

static volatile uint64_t *code;
static volatile int done;

static uint32_t call(void) {
  uint32_t result = 1;
  /* The call must not push into the red zone. */
  __asm__ volatile("sub $128, %%rsp; call *%1; add $128, %%rsp" : "+a"(result) : "r"(code) : "memory", "cc");
  return result;
}

static void *patch(void *unused) {
  static unsigned seed = 1;
  for (int i = 0; i < PATCHES; i++) {
    int random = rand_r(&seed);
    *code = random & 64 ? MOVE : ADD;
    for (volatile int pause = random & 63; pause > 0; pause--) {}
  }
  done = 1;
  return unused;
}

int main(void) {
  int torn = 0, stale = 0;
  for (int round = 0; round < ROUNDS; round++) {
    code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code == MAP_FAILED) return 2;
    *code = MOVE;
    done = 0;
    pthread_t patcher;
    if (pthread_create(&patcher, NULL, patch, NULL)) return 2;
    while (!done) {
      uint32_t result = call();
      torn += result != MOVED && result != ADDED;
    }
    pthread_join(patcher, NULL);
    __asm__ volatile("cpuid" ::: "rax", "rbx", "rcx", "rdx"); /* from here on, the last patch must show */
    stale += call() != (*code == MOVE ? MOVED : ADDED);
  }
  printf("%d calls ran half a patch, and %d missed one\n", torn, stale);
  return torn || stale;
}
