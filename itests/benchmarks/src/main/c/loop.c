// loop BATCH THREADS: what PostAndPoll.java does, in C. Prints the nanoseconds for each request.
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MAX_BATCH = 64, MAX_THREADS = 2, BYTES = 64, SLICES = 15, REQUESTS = 1 << 21 };

static struct ibv_pd *pd;
static int batch;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

static void *post_and_poll(void *argument) {
  static char memory[MAX_BATCH * BYTES];
  struct ibv_qp *qp = argument;
  struct ibv_send_wr wr[MAX_BATCH], *bad;
  struct ibv_sge sge[MAX_BATCH];
  struct ibv_wc wc[MAX_BATCH];
  for (uint64_t id = 0; id < REQUESTS; id += batch) {
    for (int i = 0; i < batch; i++) {
      sge[i] = (struct ibv_sge){(uintptr_t)memory + i * BYTES, BYTES, 1};
      wr[i].wr_id = id + i;
      wr[i].next = i + 1 < batch ? &wr[i + 1] : NULL;
      wr[i].sg_list = &sge[i];
      wr[i].num_sge = 1;
      wr[i].opcode = IBV_WR_RDMA_WRITE;
      wr[i].send_flags = IBV_SEND_SIGNALED;
      wr[i].wr.rdma.remote_addr = (uintptr_t)memory + i * BYTES;
      wr[i].wr.rdma.rkey = 1;
    }
    if (ibv_post_send(qp, wr, &bad) || ibv_poll_cq(qp->send_cq, batch, wc) != batch) abort();
    for (int i = 0; i < batch; i++)
      if (wc[i].status != IBV_WC_SUCCESS || wc[i].wr_id != id + i) abort();
  }
  return NULL;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int count, char **arguments) {
  batch = count == 3 ? atoi(arguments[1]) : 0;
  int threads = count == 3 ? atoi(arguments[2]) : 0;
  if (batch < 1 || batch > MAX_BATCH || threads < 1 || threads > MAX_THREADS) return 2;
  pd = ibv_alloc_pd(ibv_open_device(ibv_get_device_list(NULL)[0]));
  struct ibv_qp *qps[MAX_THREADS];
  for (int i = 0; i < threads; i++) {
    struct ibv_cq *cq = ibv_create_cq(pd->context, 2 * MAX_BATCH, NULL, NULL, 0);
    qps[i] = ibv_create_qp(pd, &(struct ibv_qp_init_attr){.send_cq = cq, .recv_cq = cq});
  }
  double slices[SLICES];
  for (int slice = 0; slice < SLICES; slice++) {
    pthread_t others[MAX_THREADS];
    double start = now();
    for (int i = 1; i < threads; i++) pthread_create(&others[i], NULL, post_and_poll, qps[i]);
    post_and_poll(qps[0]);
    for (int i = 1; i < threads; i++) pthread_join(others[i], NULL);
    slices[slice] = (now() - start) / REQUESTS / threads;
  }
  qsort(slices, SLICES, sizeof *slices, compare);
  printf("%f\n", slices[SLICES / 2]);
}
