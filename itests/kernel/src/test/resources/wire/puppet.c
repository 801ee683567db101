/*
 * One end of a connection on rxe2, which does what lines on a TCP connection tell it:
 *
 *   connect QPN PSN ADDRESS RKEY             answers with the same four of its own
 *   fill SEED                                fills its memory with a pattern
 *   receive ID OFFSET LENGTH
 *   post ID OPCODE OFFSET LENGTH IMMEDIATE COMPARE_ADD SWAP    at one offset at both ends
 *   complete                                 answers ID STATUS OPCODE LENGTH IMMEDIATE
 *   hash                                     answers with a hash of its memory
 */
#include <arpa/inet.h>
#include <infiniband/verbs.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MEMORY_BYTES = 6 << 20, DEPTH = 64, PORT = 18600, IPV4_GID = 1, FIRST_PSN = 0xffff00 };

#define REQUIRE(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

static struct ibv_cq *cq;
static struct ibv_qp *qp;
static struct ibv_mr *mr;
static uint64_t *memory;
static long peer_address, peer_key;

static void open_device(void) {
  struct ibv_device **device = ibv_get_device_list(NULL);
  REQUIRE(device);
  while (*device && strcmp(ibv_get_device_name(*device), "rxe2") != 0) device++;
  REQUIRE(*device);
  struct ibv_context *context = ibv_open_device(*device);
  REQUIRE(context);
  struct ibv_pd *pd = ibv_alloc_pd(context);
  int access = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC;
  REQUIRE(pd && (memory = aligned_alloc(4096, MEMORY_BYTES)));
  REQUIRE((mr = ibv_reg_mr(pd, memory, MEMORY_BYTES, access | IBV_ACCESS_LOCAL_WRITE)));
  REQUIRE((cq = ibv_create_cq(context, 2 * DEPTH, NULL, NULL, 0)));
  struct ibv_qp_init_attr shape = {
      .send_cq = cq, .recv_cq = cq, .cap = {DEPTH, DEPTH, 1, 1, 0}, .qp_type = IBV_QPT_RC};
  REQUIRE((qp = ibv_create_qp(pd, &shape)));
  struct ibv_qp_attr init = {.qp_state = IBV_QPS_INIT, .port_num = 1, .qp_access_flags = access};
  REQUIRE(!ibv_modify_qp(qp, &init,
                         IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
}

static void connect_queue(long number, long psn) {
  struct ibv_qp_attr attr = {
      .qp_state = IBV_QPS_RTR, .path_mtu = IBV_MTU_1024, .dest_qp_num = number, .rq_psn = psn,
      .sq_psn = FIRST_PSN, .max_dest_rd_atomic = 16, .max_rd_atomic = 16, .min_rnr_timer = 20,
      .timeout = 16, .retry_cnt = 7, .rnr_retry = 7,
      .ah_attr = {.is_global = 1, .port_num = 1, .grh = {.sgid_index = IPV4_GID, .hop_limit = 64}}};
  inet_pton(AF_INET6, "::ffff:10.78.0.1", &attr.ah_attr.grh.dgid);
  REQUIRE(!ibv_modify_qp(qp, &attr,
                         IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                             IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));
  attr.qp_state = IBV_QPS_RTS;
  REQUIRE(!ibv_modify_qp(qp, &attr,
                         IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                             IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC));
}

static void receive(long id, long offset, long length) {
  struct ibv_sge segment = {(uintptr_t)memory + offset, length, mr->lkey};
  struct ibv_recv_wr request = {.wr_id = id, .sg_list = &segment, .num_sge = 1}, *bad;
  REQUIRE(!ibv_post_recv(qp, &request, &bad));
}

static void post(long id, long opcode, long offset, long length, long immediate, long compare_add,
                 long swap) {
  struct ibv_sge segment = {(uintptr_t)memory + offset, length, mr->lkey};
  struct ibv_send_wr *bad, request = {
      .wr_id = id, .sg_list = &segment, .num_sge = length > 0, .opcode = opcode,
      .send_flags = IBV_SEND_SIGNALED, .imm_data = htonl(immediate)};
  if (opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
    request.wr.atomic.remote_addr = peer_address + offset;
    request.wr.atomic.rkey = peer_key;
    request.wr.atomic.compare_add = compare_add;
    request.wr.atomic.swap = swap;
  } else {
    request.wr.rdma.remote_addr = peer_address + offset;
    request.wr.rdma.rkey = peer_key;
  }
  REQUIRE(!ibv_post_send(qp, &request, &bad));
}

static int accept_master(void) {
  int on = 1, listener = socket(AF_INET, SOCK_STREAM, 0);
  struct sockaddr_in address = {AF_INET, htons(PORT), {inet_addr("10.78.0.2")}, {0}};
  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  REQUIRE(!bind(listener, (struct sockaddr *)&address, sizeof address) && !listen(listener, 1));
  int master = accept(listener, NULL, NULL);
  REQUIRE(master >= 0);
  close(listener);
  return master;
}

int main(void) {
  open_device();
  int master = accept_master();
  FILE *commands = fdopen(master, "r");
  char line[256], verb[16];
  long a[7];
  while (fgets(line, sizeof line, commands)) {
    sscanf(line, "%15s %ld %ld %ld %ld %ld %ld %ld", verb, a, a + 1, a + 2, a + 3, a + 4, a + 5,
           a + 6);
    if (!strcmp(verb, "connect")) {
      connect_queue(a[0], a[1]);
      peer_address = a[2];
      peer_key = a[3];
      dprintf(master, "%u %d %ld %u\n", qp->qp_num, FIRST_PSN, (long)memory, mr->rkey);
    } else if (!strcmp(verb, "fill")) {
      for (uint64_t i = 0; i < MEMORY_BYTES / 8; i++) memory[i] = (i + a[0]) * 0x9e3779b97f4a7c15;
    } else if (!strcmp(verb, "receive")) {
      receive(a[0], a[1], a[2]);
    } else if (!strcmp(verb, "post")) {
      post(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
    } else if (!strcmp(verb, "complete")) {
      struct ibv_wc done;
      while (ibv_poll_cq(cq, 1, &done) == 0) usleep(2000);
      dprintf(master, "%ld %d %d %u %ld\n", (long)done.wr_id, done.status, done.opcode,
              done.byte_len, done.wc_flags & IBV_WC_WITH_IMM ? (long)ntohl(done.imm_data) : -1);
    } else {
      REQUIRE(!strcmp(verb, "hash"));
      uint64_t hash = 0;
      for (uint64_t i = 0; i < MEMORY_BYTES / 8; i++) hash = hash * 31 + memory[i];
      dprintf(master, "%ld\n", (long)hash);
    }
  }
  return 0;
}
