package org.hotverbs.driver.urma;

import java.nio.ByteBuffer;
import org.hotverbs.driver.urma.Records.Opened;
import org.hotverbs.driver.urma.Records.Pair;
import org.hotverbs.driver.urma.Records.Receiver;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.rdma.QueueAddress;

/**
 * Makes queues' addresses, and imports peers'. Only an id and a token value come from the peer;
 * every flag is ours.
 */
final class Targets {
  private static final int ADDRESS_BYTES = 1 + Integer.BYTES + Abi.JettyId.BYTES;
  private static final int TYPE_JETTY = 1;

  private final Urma urma;
  private final Holdings holdings;

  Targets(Urma urma, Holdings holdings) {
    this.urma = urma;
    this.holdings = holdings;
  }

  static QueueAddress addressOf(long pair) {
    return QueueAddress.fromBytes(
        ByteBuffer.allocate(ADDRESS_BYTES)
            .put(Pairs.isJetty(pair) ? Wire.JETTY : Wire.JFR)
            .putInt(Raw.getInt(Raw.getLong(pair + Pair.RECEIVER) + Receiver.TOKEN_VALUE))
            .put(Raw.getBytes(pair + Pair.ID, Abi.JettyId.BYTES))
            .array());
  }

  long importJetty(long context, QueueAddress peer) {
    ByteBuffer body =
        Wire.body(peer, "the address of a URMA queue pair", Wire.JETTY, ADDRESS_BYTES);
    boolean wide = urma.generation.hasLongImportFlag();
    // Fresh memory each time, since the library writes into it.
    try (Scratch token = new Scratch(Integer.BYTES);
        Scratch scratch = new Scratch(2 * Abi.LongRjetty.BYTES)) {
      long remote = scratch.address();
      Raw.putInt(token.address(), body.getInt());
      Wire.copyRest(body, remote + Abi.Rjetty.JETTY_ID);
      Raw.putInt(remote + Abi.Rjetty.TRANS_MODE, Urma.MODE_RC);
      Raw.putInt(remote + Abi.Rjetty.TYPE, TYPE_JETTY);
      Raw.putInt(remote + (wide ? Abi.LongRjetty.FLAG : Abi.Rjetty.FLAG), Urma.TOKEN_PLAIN_TEXT);
      Raw.putInt(
          remote + (wide ? Abi.LongRjetty.TP_TYPE : Abi.Rjetty.TP_TYPE),
          Raw.getInt(context + Opened.PATH_TYPE));
      return holdings.hold(
          urma.unimportJetty,
          imported(
              "jetty", urma.importJetty.create(Contexts.urmaOf(context), remote, token.address())));
    }
  }

  long importJfr(long context, QueueAddress peer) {
    ByteBuffer body =
        Wire.body(peer, "the address of a URMA message queue pair", Wire.JFR, ADDRESS_BYTES);
    boolean wide = urma.generation.hasLongImportFlag();
    try (Scratch token = new Scratch(Integer.BYTES);
        Scratch scratch = new Scratch(2 * Abi.LongRjfr.BYTES)) {
      long remote = scratch.address();
      Raw.putInt(token.address(), body.getInt());
      Wire.copyRest(body, remote + Abi.Rjfr.JFR_ID);
      Raw.putInt(remote + Abi.Rjfr.TRANS_MODE, Urma.MODE_RM);
      Raw.putInt(remote + (wide ? Abi.LongRjfr.FLAG : Abi.Rjfr.FLAG), Urma.TOKEN_PLAIN_TEXT);
      Raw.putInt(
          remote + (wide ? Abi.LongRjfr.TP_TYPE : Abi.Rjfr.TP_TYPE),
          Raw.getInt(context + Opened.PATH_TYPE));
      return holdings.hold(
          urma.unimportJfr,
          imported(
              "jfr", urma.importJfr.create(Contexts.urmaOf(context), remote, token.address())));
    }
  }

  void unimportJfr(long target) {
    Urma.check("unimport_jfr", holdings.release(urma.unimportJfr, target));
  }

  private static long imported(String what, long result) {
    if (result < 0) {
      throw Errno.failure(
          "urma_import_" + what,
          (int) result,
          "check that the peer can be reached, or try the other path type in "
              + UrmaDriver.PATH_SETTING);
    }
    return result;
  }
}
