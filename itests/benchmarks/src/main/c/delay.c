/* Joins two tun devices, and delays each packet: delay NAME NAME MICROSECONDS. Not every kernel has netem. */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { MAX_PACKET = 65536, MAX_PACKETS = 4096 };

struct packet {
  int64_t due;
  int to;
  ssize_t length;
  char bytes[MAX_PACKET];
};

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static int open_tun(const char *name) {
  struct ifreq request = {.ifr_flags = IFF_TUN | IFF_NO_PI};
  snprintf(request.ifr_name, IFNAMSIZ, "%s", name);
  int fd = open("/dev/net/tun", O_RDWR | O_NONBLOCK);
  if (fd < 0 || ioctl(fd, TUNSETIFF, &request) < 0) err(1, "cannot make %s", name);
  return fd;
}

int main(int count, char **words) {
  if (count != 4) errx(2, "usage: delay NAME NAME MICROSECONDS");
  struct pollfd ends[] = {{open_tun(words[1])}, {open_tun(words[2])}};
  int64_t delay = atoll(words[3]) * 1000;
  struct packet *ring = calloc(MAX_PACKETS, sizeof *ring);
  if (!ring) err(1, "cannot hold the packets");
  puts("up");
  fflush(stdout);

  /* All packets have one delay, so they fall due in the order in which they came. */
  for (uint64_t head = 0, tail = 0;;) {
    for (; head < tail && ring[head % MAX_PACKETS].due <= now(); head++) {
      struct packet *due = &ring[head % MAX_PACKETS];
      if (write(due->to, due->bytes, due->length) < 0) continue; /* Its device is down. */
    }
    if (head == tail) head = tail = 0;
    int64_t wait = head < tail ? ring[head % MAX_PACKETS].due - now() : 1000000000;
    struct timespec timeout = {wait < 0 ? 0 : wait / 1000000000, wait < 0 ? 0 : wait % 1000000000};
    ends[0].events = ends[1].events = tail - head < MAX_PACKETS ? POLLIN : 0;
    ppoll(ends, 2, &timeout, NULL);
    for (int end = 0; end < 2; end++) {
      if (ends[end].revents & POLLERR) return 0; /* Its device was deleted. */
      while (tail - head < MAX_PACKETS) {
        struct packet *next = &ring[tail % MAX_PACKETS];
        next->length = read(ends[end].fd, next->bytes, MAX_PACKET);
        if (next->length <= 0) break;
        next->due = now() + delay;
        next->to = ends[1 - end].fd;
        tail++;
      }
    }
  }
}
