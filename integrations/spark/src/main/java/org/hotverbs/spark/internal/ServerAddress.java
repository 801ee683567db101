package org.hotverbs.spark.internal;

/**
 * Where on its host an executor serves blocks.
 *
 * @param token a random number, which tells it from a later executor on the same port
 * @param hasNic whether it had an active RDMA NIC when it started
 */
record ServerAddress(int port, long token, boolean hasNic) {
  static ServerAddress parse(String text) {
    String[] words = text.split(" ", -1);
    return new ServerAddress(
        Integer.parseInt(words[0]), Long.parseLong(words[1]), Boolean.parseBoolean(words[2]));
  }

  String format() {
    return port + " " + token + " " + hasNic;
  }
}
