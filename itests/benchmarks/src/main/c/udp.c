// Prints the median half round trip, in microseconds, of 64 bytes between two processes that spin
// on loopback UDP sockets: no protocol, and so the floor for any over sockets.
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { TRIPS = 50000, BYTES = 64, PATIENCE_SECONDS = 60 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(void) {
  int sockets[2];
  struct sockaddr_in addresses[2];
  socklen_t length = sizeof *addresses;
  for (int i = 0; i < 2; i++) {
    sockets[i] = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    addresses[i] = (struct sockaddr_in){AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    if (bind(sockets[i], (struct sockaddr *)&addresses[i], length) ||
        getsockname(sockets[i], (struct sockaddr *)&addresses[i], &length))
      return perror("udp"), 1;
  }
  int server = fork() == 0;
  struct sockaddr *peer = (struct sockaddr *)&addresses[!server];
  alarm(PATIENCE_SECONDS);
  static double trips[TRIPS];
  char message[BYTES] = {0};
  for (int i = 0; i < TRIPS; i++) {
    double start = now();
    if (!server) sendto(sockets[0], message, BYTES, 0, peer, length);
    while (recv(sockets[server], message, BYTES, 0) < 0) {}
    if (server) sendto(sockets[1], message, BYTES, 0, peer, length);
    trips[i] = now() - start;
  }
  qsort(trips, TRIPS, sizeof *trips, compare);
  if (!server) printf("%f\n", trips[TRIPS / 2] / 2);
}
