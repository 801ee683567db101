// Prints the megabytes a second that two processes move through a shared ring, with one copy in
// and one out: no protocol, and so the ceiling for any wire that copies twice.
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

// The ring, its window and its packets are as large as the software device's.
enum { PACKET = 4096, SLOTS = 288, WINDOW = 128, MESSAGE = 65536, PATIENCE_SECONDS = 120 };
static const long PACKETS = 100000L * (MESSAGE / PACKET);

struct ring {
  _Alignas(128) atomic_long written;
  _Alignas(128) atomic_long taken;
  _Alignas(4096) char slots[SLOTS][PACKET];
};

// Not static, so that the compiler keeps the copies into it.
char message[MESSAGE];

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

int main(void) {
  struct ring *ring =
      mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (ring == MAP_FAILED) return perror("ring"), 1;
  int reader = fork() == 0;
  alarm(PATIENCE_SECONDS);
  memset(message, 1, sizeof message);
  double start = now();
  for (long i = 0, limit = 0; i < PACKETS; i++) {
    char *part = message + i * PACKET % MESSAGE;
    while (i == limit) limit = reader ? ring->written : ring->taken + WINDOW;
    if (reader) memcpy(part, ring->slots[i % SLOTS], PACKET);
    else memcpy(ring->slots[i % SLOTS], part, PACKET);
    atomic_store_explicit(reader ? &ring->taken : &ring->written, i + 1, memory_order_release);
  }
  if (reader) return 0;
  while (ring->taken != PACKETS) {}
  printf("%f\n", (double)PACKETS * PACKET / (1 << 20) / (now() - start));
}
