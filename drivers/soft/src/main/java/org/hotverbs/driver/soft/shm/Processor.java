package org.hotverbs.driver.soft.shm;

import org.hotverbs.rdma.RdmaException;

/** The numbers of Linux's interface for shared memory that differ between processors. */
record Processor(int memfdCreate, int peerCredentials) {
  static Processor of(String architecture) {
    return switch (architecture) {
      case "amd64" -> new Processor(319, 17);
      case "aarch64", "riscv64", "loongarch64" -> new Processor(279, 17);
      case "ppc64le" -> new Processor(360, 21);
      default ->
          throw new RdmaException(
              RdmaException.Kind.UNAVAILABLE,
              "the system calls of this processor are not known; set hotverbs.shm=false: os.arch="
                  + architecture);
    };
  }

  static Processor here() {
    return of(System.getProperty("os.arch"));
  }
}
